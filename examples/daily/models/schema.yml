models:
  - name: order_sums
    description: The sums of all features, for each day of orders and each day on which their labels became known.
  - name: order_features
    description: Each order with the values that were served for it.
    data_tests:
      - sqlte.max_unseen:
          name: todays_categories_are_known
          arguments: {share: 0.1, sums: ref('order_sums'), settings: "{{ var('returns') }}"}
          config: {where: "day = DATE '{{ var('today') }}'"}
  - name: training_set
    description: The served values beside the labels that have come in since.
