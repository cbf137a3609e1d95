name: fraud
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKERS}"]
      topics: [payments]
      group: fraud
      schema:
        id: int64
        amount: float64
        merchant: string
        channel: string
        hour: int32
        km_from_home: float64
        idle_minutes: float64
        account_days: int32
        at: timestamp
  scored:
    from: payments
    score: {model: fraud.ubj}
  out:
    from: scored
    kafka_sink:
      brokers: ["${BROKERS}"]
      topic: scores
      key: id
      columns: [id, at, amount, merchant, channel, km_from_home, prediction]
