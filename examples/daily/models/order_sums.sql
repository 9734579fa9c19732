{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='sqlte_batch') }}
{{ sqlte.target_sums(
  ref('orders'),
  batch='day',
  since={'expr': "DATE '" ~ var('today') ~ "' - 7"},
  replace=var('redo', []),
  **var('returns')
) }}
