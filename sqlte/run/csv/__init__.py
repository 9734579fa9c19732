"""Reading CSV files, and text cells as numbers and times."""
