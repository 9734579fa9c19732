"""What a run reads: a frame, a file or a table."""
