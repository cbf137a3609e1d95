# learn.yaml for several copies. They share the scoring and the joining, one trains on the rows of all, and all get its models.
#   windrow broker & sleep 1
#   windrow run examples/learn-copies.yaml & windrow run examples/learn-copies.yaml &
#   windrow run examples/learn-feed.yaml
#   windrow model list kafka://localhost:9092/models
name: learn-copies
delivery: exactly_once
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [payments] # keyed by id, as the outcomes are
      group: learn-copies
      stop_at_end: ${STOP_AT_END:-false}
      schema: {id: int64, amount: float64, merchant: string, channel: string, hour: int32,
               km_from_home: float64, idle_minutes: float64, account_days: int32}
  outcomes:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [outcomes]
      group: learn-copies # the same group
      stop_at_end: ${STOP_AT_END:-false}
      schema: {id: int64, fraud: bool}
  scored:
    from: payments
    score: {store: "kafka://${BROKERS:-localhost:9092}/models", emit: [prediction, model_version]}
  out:
    from: scored
    kafka_sink: {brokers: ["${BROKERS:-localhost:9092}"], topic: shared-scores, key: id, columns: [id, prediction, model_version]}
  joined:
    from: scored
    join_labels: {labels: outcomes, id: id, label: fraud, within: 30d}
  learner:
    from: joined
    train: {store: "kafka://${BROKERS:-localhost:9092}/models", label: fraud, task: binary, gather: true}
