name: scorer
nodes:
  events:
    kafka_source: {brokers: ["${BROKERS}"], topics: [events], group: scorer, schema: {id: int64, x: float64, y: float64}}
  scored:
    from: events
    score: {store: "${STORE}", poll: 20ms, emit: [prediction, model_version]}
  out:
    from: scored
    kafka_sink: {brokers: ["${BROKERS}"], topic: scores, columns: [id, prediction, model_version]}
