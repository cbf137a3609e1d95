# The job that the window section measures. Its state goes to a changelog topic at every checkpoint.
name: bench
workers: 1
state_dir: ${STATE}
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKER}"]
      topics: ["${INPUT}"]
      group: ${OUTPUT}
      stop_at_end: true
      schema: {id: int64, card: string, amount: float64, at: "timestamp[ms]"}
  recent:
    from: payments
    window:
      key: card
      time: at
      memory: ${MEMORY}
      features:
        count: count over 1h
        sum: sum(amount) over 1h
        mean: mean(amount) over 1h
        min: min(amount) over 1h
        max: max(amount) over 1h
        deviation: deviation(amount) over 1h
  out:
    from: recent
    kafka_sink: {brokers: ["${BROKER}"], topic: "${OUTPUT}", key: card, columns: [id, count, sum, mean, min, max, deviation]}
