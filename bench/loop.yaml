# The whole loop. The variables with defaults are for the latency runs; the rest is left at its default.
name: bench
state_dir: ${DIR}/state
nodes:
  payments:
    kafka_source:
      brokers: ["${BROKER}"]
      topics: ["${INPUT}"]
      group: ${INPUT}
      schema: {id: int64, amount: float64, merchant: string, channel: string, hour: int32,
               km_from_home: float64, idle_minutes: float64, account_days: int32}
  labels:
    kafka_source: {brokers: ["${BROKER}"], topics: ["${LABELS}"], group: "${LABELS}", schema: {id: int64, fraud: bool}}
  scored:
    from: payments
    score: {store: "${DIR}/models", fallback: ../internal/demo/fraud.ubj, emit: [prediction, model_version]}
  out:
    from: scored
    kafka_sink: {brokers: ["${BROKER}"], topic: "${OUTPUT}", key: id, columns: [id, prediction]}
  joined:
    from: scored
    join_labels: {labels: labels, id: id, label: fraud, within: 30d}
  learner:
    from: joined
    train:
      store: ${DIR}/models
      model: ../internal/demo/fraud.ubj
      label: fraud
      interval: ${INTERVAL:-10m}
      settings: {batch_rows: "${BATCH_ROWS:-128}", thin_ratio: "${THIN_RATIO:-20}", checkpoint_rows: "${CHECKPOINT_ROWS:-0}"}
  quality:
    from: joined
    monitor: {store: "${DIR}/models", model: ../internal/demo/fraud.ubj, label: fraud}
  report:
    from: quality
    file_sink: {path: "${DIR}/quality.jsonl"}
