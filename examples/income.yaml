# Scores raw census rows from a topic, strings and gaps included, and writes label names. README.md tells of the data.
#   windrow train adult.csv.gz --label income_over_50k --class-names '<=50K,>50K' --out examples/models/income.windrow
#   windrow broker & sleep 1
#   gzip -dc adult.csv.gz | tail -n +2 | kcat -P -b localhost:9092 -t adults
#   STOP_AT_END=true windrow run examples/income.yaml
#   kcat -C -b localhost:9092 -t incomes -e
name: income
nodes:
  adults:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [adults]
      group: income
      stop_at_end: ${STOP_AT_END:-false}
      format: csv
      schema:
        age: float64
        workclass: string
        fnlwgt: float64
        education: string
        education_num: float64
        marital_status: string
        occupation: string
        relationship: string
        race: string
        sex: string
        capital_gain: float64
        capital_loss: float64
        hours_per_week: float64
        native_country: string
        income_over_50k: int8 # the truth, which the model does not read
  scored:
    from: adults
    score: {model: models/income.windrow, emit: [label, prediction], keep: [age, occupation, income_over_50k]}
  out:
    from: scored
    kafka_sink:
      brokers: ["${BROKERS:-localhost:9092}"]
      topic: incomes
