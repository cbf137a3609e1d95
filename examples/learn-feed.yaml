# Sends 10,000 payments and their outcomes to the two topics that learn.yaml and learn-copies.yaml read.
nodes:
  history:
    file_source: {path: history.csv.gz}
  payments:
    from: history
    kafka_sink:
      brokers: ["${BROKERS:-localhost:9092}"]
      topic: payments
      key: id
      columns: [id, amount, merchant, channel, hour, km_from_home, idle_minutes, account_days]
  outcomes:
    from: history
    kafka_sink: {brokers: ["${BROKERS:-localhost:9092}"], topic: outcomes, key: id, columns: [id, fraud]}
