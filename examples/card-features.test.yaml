# Tests card-features.yaml, on rows and a table of its own.
#   windrow test examples/card-features.test.yaml
cases:
  a card that turns up in a second country within the hour:
    given:
      placed:
        - {merchant: bakery, country: FR}
        - {merchant: gadgets, country: SG}
      payments:
        - {card: ann, at: 2025-03-01T08:00:00Z, merchant: bakery, amount: 4.5}
        - {card: ann, at: 2025-03-01T08:20:00Z, merchant: gadgets, amount: 900}
        - {card: ann, at: 2025-03-01T11:00:00Z, merchant: kiosk, amount: 2}
    expect:
      out:
        - {countries: 1, last_country: null, spent: 4.5}
        - {countries: 2, last_country: FR, spent: 904.5, pause: 1200}
        - {country: null, payments_1h: 1, payments_1d: 3}
      placed.missing: [{merchant: kiosk}]
