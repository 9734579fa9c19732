name: daily
profile: daily

flags:
  send_anonymous_usage_stats: false

vars:
  today: "2024-03-20"
  returns:
    target: returned
    time: ordered_at
    known_at: settled_at
    step: 1d
    features:
      - {columns: shop, method: [mean, count], window: [7d, all]}
      - {columns: country, half_life: 5d}
