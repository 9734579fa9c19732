name: sqlte
version: "0.2.0"
config-version: 2
macro-paths: ["macros"]
require-dbt-version: [">=1.11.0", "<3.0.0"]
