name: sqlte
version: "0.1.0"
config-version: 2
macro-paths: ["macros"]
require-dbt-version: [">=1.11.0", "<3.0.0"]
