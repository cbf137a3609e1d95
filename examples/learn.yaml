# Scores a topic, learns from labels that come later, and swaps in each model that proves better.
#   windrow broker & sleep 1
#   windrow run examples/learn-feed.yaml
#   STOP_AT_END=true windrow run examples/learn.yaml
#   windrow model list examples/learn/models
# The broker forgets its topics when it stops. Delete examples/learn then, to start again.
name: learn
state_dir: learn/state
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [payments]
      group: learn-payments
      stop_at_end: ${STOP_AT_END:-false}
      schema: {id: int64, amount: float64, merchant: string, channel: string, hour: int32,
               km_from_home: float64, idle_minutes: float64, account_days: int32}
  outcomes:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [outcomes]
      group: learn-outcomes
      stop_at_end: ${STOP_AT_END:-false}
      schema: {id: int64, fraud: bool}
  scored: # predictions are null until the first model is promoted
    from: payments
    score: {store: learn/models, emit: [prediction, model_version]}
  out:
    from: scored
    kafka_sink: {brokers: ["${BROKERS:-localhost:9092}"], topic: scores, key: id, columns: [id, prediction, model_version]}
  joined: # if only frauds are reported, add default: false and hold: true
    from: scored
    join_labels: {labels: outcomes, id: id, label: fraud, within: 30d}
  learner:
    from: joined
    train: {store: learn/models, label: fraud, task: binary}
  quality:
    from: joined
    monitor: {store: learn/models, label: fraud}
  report:
    from: quality
    file_sink: {path: learn/quality.jsonl}
