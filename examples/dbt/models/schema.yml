models:
  - name: flights
    description: The flights that left New York in 2013 (nycflights13, CC0). `late` is NULL for a cancelled flight.
  - name: history_encoded
    description: January to September with out-of-fold encodings, for training.
    data_tests:
      - sqlte.same_rows:
          arguments: {input: ref('history')}
      - sqlte.valid_input:
          name: history_is_valid
          arguments: {settings: "{{ var('late_by_route') }}"}
      - sqlte.in_range:
          name: history_encoded_in_range
          arguments: {settings: "{{ var('late_by_route') }}"}
      - sqlte.recomputed:
          name: history_encoded_recomputed
          arguments: {settings: "{{ var('late_by_route') }}"}
  - name: autumn_scored
    description: October to December, scored with the mappings of the history.
    columns:
      - name: tailnum_te
        data_tests: [not_null]
  - name: tailnum_sums
    description: Each day's sums. A run sums every day again.
