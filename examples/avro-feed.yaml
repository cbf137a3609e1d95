# Fills a topic with Avro payments, for score-avro.yaml.
name: avro-feed
nodes:
  payments:
    file_source: {path: payments.jsonl}
  out:
    from: payments
    kafka_sink:
      brokers: ["${BROKERS:-localhost:9092}"]
      topic: payments-avro
      format: avro
      registry: {url: "${REGISTRY:-http://localhost:8081}"}
      schema_file: payment.avsc
