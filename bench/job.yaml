# The job under test. Everything that affects speed, memory or latency is left at its default.
name: bench
delivery: ${DELIVERY:-at_least_once}
nodes:
  events:
    kafka_source:
      brokers: ["${BROKER}"]
      topics: ["${INPUT}"]
      group: ${GROUP}
      schema:
        id: int64
        fLength: float64
        fWidth: float64
        fSize: float64
        fConc: float64
        fConc1: float64
        fAsym: float64
        fM3Long: float64
        fM3Trans: float64
        fAlpha: float64
        fDist: float64
  scored:
    from: events
    score:
      model: ${MODEL}
  out:
    from: scored
    kafka_sink:
      brokers: ["${SINK_BROKER}"]
      topic: ${OUTPUT}
      key: id
      columns: [id, prediction]
