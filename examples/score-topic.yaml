# Scores a topic into another, and sets bad messages aside in a file.
#   windrow broker & sleep 1
#   windrow produce --topic payments examples/payments.jsonl
#   STOP_AT_END=true windrow run examples/score-topic.yaml
#   windrow consume --topic scores
name: fraud
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [payments]
      group: fraud
      stop_at_end: ${STOP_AT_END:-false}
      schema:
        id: int64
        amount: float64
        merchant: string
        channel: string
        hour: int32
        km_from_home: float64
        idle_minutes: float64
        account_days: int32
      on_error: {dead_letter: rejected}
  scored:
    from: payments
    score: {model: models/fraud.json}
  out:
    from: scored
    kafka_sink:
      brokers: ["${BROKERS:-localhost:9092}"]
      topic: scores
      key: id
      columns: [id, prediction]
  rejected:
    file_sink: {path: rejected.jsonl}
