# Scores a CSV file and prints JSON lines. The columns' types are inferred.
#   windrow run examples/score-file.yaml
name: score-file
nodes:
  payments:
    file_source: {path: payments.csv}
  scored:
    from: payments
    score: {model: models/fraud.json, emit: [prediction, label]}
  out:
    from: scored
    file_sink: {path: "-", columns: [id, amount, prediction, label]}
