# The job that is compared with Benthos. Everything that affects speed is left at its default.
name: bench
nodes:
  events:
    file_source: {path: "${INPUT}"}
  scored:
    from: events
    score: {model: "${MODEL}"}
  out:
    from: scored
    file_sink: {path: "${OUTPUT}", columns: [id, prediction]}
