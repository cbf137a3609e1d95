# Gives each payment its merchant's country and its card's recent history, as features to train on.
#
#   windrow run examples/card-features.yaml
#
# With a kafka_source in place of the file, the same nodes give the same values in serving.
name: card-features
nodes:
  payments:
    file_source: {path: card-payments.csv}
  placed:
    from: payments
    lookup:
      key: merchant
      file: {path: merchants.csv}
  recent:
    from: placed
    window:
      key: card
      time: at
      features:
        payments: count over 1m 1h 1d
        spent: sum(amount) over 1d
        countries: distinct(country) over 1h
        last_country: previous(country) over 1d
        pause: since over 1d
  out:
    from: recent
    file_sink: {path: "-", format: csv}
