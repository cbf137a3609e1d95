# Scores raw payments with a bundle of an XGBoost model and its DLR metadata, and prints label names.
#   windrow model bundle examples/models/fraud-dlr.json --metadata examples/models/fraud-dlr.meta \
#     --columns amount,merchant,channel,hour,km_from_home,idle_minutes,account_days --out examples/models/fraud.windrow
#   windrow run examples/score-bundle.yaml
name: score-bundle
nodes:
  payments:
    file_source: {path: payments.csv}
  scored:
    from: payments
    score: {model: models/fraud.windrow, keep: [id], emit: [label, prediction]}
  out:
    from: scored
    file_sink: {path: "-"}
