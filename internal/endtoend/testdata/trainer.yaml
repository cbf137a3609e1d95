name: trainer
state_dir: ${STATE_DIR:-}
nodes:
  labelled:
    kafka_source:
      brokers: ["${BROKERS}"]
      topics: [labelled]
      group: trainer
      stop_at_end: ${STOP_AT_END}
      schema: {id: int64, x: float64, y: float64, fraud: bool}
  scored:
    from: labelled
    score: {store: "${STORE}", emit: [prediction, model_version]}
  out:
    from: scored
    kafka_sink: {brokers: ["${BROKERS}"], topic: own-scores, columns: [id, prediction, model_version]}
  learner:
    from: scored
    train: {store: "${STORE}", label: fraud, settings: {window_rows: 2000, checkpoint_rows: 500}}
