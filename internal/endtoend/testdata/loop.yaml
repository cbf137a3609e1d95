name: loop
state_dir: state
checkpoint_interval: 50ms
nodes:
  events:
    kafka_source:
      brokers: ["${BROKERS}"]
      topics: [events]
      group: events
      session_timeout: ${SESSION:-500ms}
      stop_at_end: ${STOP_AT_END}
      schema: {id: int64, serial: int64, x: float64, y: float64}
  labels:
    kafka_source:
      brokers: ["${BROKERS}"]
      topics: [labels]
      group: labels
      session_timeout: ${SESSION:-500ms}
      stop_at_end: ${STOP_AT_END}
      schema: {id: int64, fraud: bool}
  scored:
    from: events
    score: {store: models, poll: 20ms, emit: [prediction, model_version]}
  out:
    from: scored
    kafka_sink: {brokers: ["${BROKERS}"], topic: scores, columns: [id, prediction, model_version]}
  joined:
    from: scored
    join_labels: {labels: labels, id: id, label: fraud, within: 1d}
  learner:
    from: joined
    train:
      store: models
      label: fraud
      keep: 0
      # The window holds every row, so that the test can count them there.
      settings: {window_rows: 10000000, thin_ratio: 0, checkpoint_rows: 300, n_estimators: 5, max_depth: 3}
