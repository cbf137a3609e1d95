# Tests score-topic.yaml, with no broker.
#   windrow test examples/score-topic.test.yaml
tolerance: 0.0001
cases:
  a large payment far from home is suspicious:
    given:
      payments:
        - {id: 1, amount: 30.07, merchant: grocery, channel: tap, hour: 14, km_from_home: 16.8, idle_minutes: 5.6, account_days: 463}
        - {id: 2, amount: 158.8, merchant: clothing, channel: tap, hour: 18, km_from_home: 166.3, idle_minutes: 57.2, account_days: 106}
    expect:
      out:
        - {$key: 1, id: 1, prediction: 0.0137}
        - {$key: 2, id: 2, prediction: 0.9968}
      rejected: []

  bad messages are set aside, and the rest go on:
    given:
      payments:
        - not JSON
        - {id: 3, amount: lots}
        - {id: 4, amount: 12}
    expect:
      out: [{id: 4}]
      rejected:
        - {offset: 0, value: not JSON}
        - {offset: 1, value: '{"id":3,"amount":"lots"}'}
