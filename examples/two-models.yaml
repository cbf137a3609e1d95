# Scores each payment with an XGBoost model and with its LightGBM challenger, and prints CSV.
#   windrow run examples/two-models.yaml
name: two-models
nodes:
  payments:
    file_source: {path: payments.jsonl}
  champion:
    from: payments
    score: {model: models/fraud.json}
  challenger:
    from: champion
    score:
      model: models/challenger.txt
      emit: [prediction, model_version]
      prefix: challenger_
  out:
    from: challenger
    file_sink:
      path: "-"
      format: csv
      columns: [id, prediction, challenger_prediction, challenger_model_version]
