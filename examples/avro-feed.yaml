# Fills a topic with Avro payments, for score-avro.yaml.
name: avro-feed
nodes:
  payments:
    file_source:
      path: payments.jsonl
      schema:
        id: int64
        amount: float64
        merchant: string
        channel: string
        hour: int32
        km_from_home: float64
        idle_minutes: float64
        account_days: int32
  out:
    from: payments
    kafka_sink:
      brokers: ["${BROKERS:-localhost:9092}"]
      topic: payments-avro
      format: avro
      registry: {url: "${REGISTRY:-http://localhost:8081}"}
      schema_file: payment.avsc
