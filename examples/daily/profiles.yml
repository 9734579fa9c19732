daily:
  target: local
  outputs:
    local: {type: duckdb, path: daily.duckdb}
