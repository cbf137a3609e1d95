# Makes the same features in a node of their own, scores them with the bare model, and prints some of them.
#   windrow run examples/transform.yaml
name: transform
nodes:
  payments:
    file_source: {path: payments.csv}
  features:
    from: payments
    transform:
      path: models/fraud-dlr.meta
      columns: [amount, merchant, channel, hour, km_from_home, idle_minutes, account_days]
      keep: [id, merchant]
      prefix: x_
  scored:
    from: features
    score: {model: models/fraud-dlr.json}
  out:
    from: scored
    file_sink: {path: "-", columns: [id, merchant, x_merchant_code, prediction]}
