# Scores payments and prints those that need attention, in their order: the likely frauds to block, the doubtful ones
# to review, and a repeatable 5% of the others to audit.
#   windrow run examples/triage.yaml
name: triage
nodes:
  payments:
    file_source: {path: payments.csv}
  tidy:
    from: payments
    select:
      drop: [xgboost, lightgbm]
      rename: {id: payment}
      cast: {id: int64}
  sizeable:
    from: tidy
    filter: {where: amount >= 20}
  scored:
    from: sizeable
    score: {model: models/fraud.json}
  priced:
    from: scored
    derive:
      columns:
        expected_loss: round(prediction * amount * 100) / 100

  split:
    from: priced
    route:
      when:
        block: prediction > 0.5
        review: expected_loss > 2
  audit:
    from: split.rest
    sample: {key: payment, fraction: 0.05, salt: audit}

  to_block:
    from: split.block
    derive: {columns: {action: '"block"'}}
  to_review:
    from: split.review
    derive: {columns: {action: '"review"'}}
  to_audit:
    from: audit
    derive: {columns: {action: '"audit"'}}
  out:
    from: [to_block, to_review, to_audit]
    file_sink: {path: "-", format: csv, columns: [payment, amount, expected_loss, action]}
