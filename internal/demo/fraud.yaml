name: fraud
state_dir: state
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKERS}"]
      topics: [payments]
      group: fraud
      schema: {id: int64, amount: float64, merchant: string, channel: string, hour: int32,
               km_from_home: float64, idle_minutes: float64, account_days: int32, at: timestamp}
      on_error: {dead_letter: rejected}
  rejected:
    kafka_sink: {brokers: ["${BROKERS}"], topic: rejected}
  outcomes:
    kafka_source:
      brokers: ["${BROKERS}"]
      topics: [outcomes]
      group: fraud-outcomes
      schema: {id: int64, fraud: bool}
  scored:
    from: payments
    score: {store: models, fallback: fraud.ubj, poll: 100ms, emit: [prediction, model_version]}
  out:
    from: scored
    kafka_sink: {brokers: ["${BROKERS}"], topic: scores, key: id, columns: [id, at, prediction, model_version]}
  joined:
    from: scored
    join_labels: {labels: outcomes, id: id, label: fraud, within: 1m}
  learner:
    from: joined
    train:
      store: models
      model: fraud.ubj
      label: fraud
      ignore: [at]
      # Large batches slow the learner down, so that there is time to watch it.
      settings: {batch_rows: 11000, min_improvement: 0.03}
  quality:
    from: joined
    monitor: {store: models, model: fraud.ubj, label: fraud, metrics: [recall_at_fpr@0.01, logloss], window: 8000, every: 1000}
  report:
    from: quality
    kafka_sink: {brokers: ["${BROKERS}"], topic: quality, key: role}
