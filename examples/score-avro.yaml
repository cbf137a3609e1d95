# Scores Avro payments, and writes the scores as Avro, through a schema registry.
#   windrow broker --registry localhost:8081 & sleep 1
#   windrow run examples/avro-feed.yaml
#   STOP_AT_END=true windrow run examples/score-avro.yaml
#   windrow schema --registry http://localhost:8081 scores-avro-value
name: fraud-avro
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [payments-avro]
      group: fraud-avro
      stop_at_end: ${STOP_AT_END:-false}
      format: avro
      registry: {url: "${REGISTRY:-http://localhost:8081}"}
      schema_file: payment.avsc
  scored:
    from: payments
    score: {model: models/fraud.json}
  out:
    from: scored
    kafka_sink:
      brokers: ["${BROKERS:-localhost:9092}"]
      topic: scores-avro
      format: avro
      registry: {url: "${REGISTRY:-http://localhost:8081}"}
      record_name: com.example.Score
      key: id
      columns: [id, prediction]
