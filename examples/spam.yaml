# Scores the text of messages from a topic, and writes "ham" or "spam" for each. README.md tells of the data.
#   windrow train sms_spam.csv.gz --label spam --class-names ham,spam --out examples/models/spam.windrow
#   windrow broker & sleep 1
#   gzip -dc sms_spam.csv.gz | tail -n +2 | kcat -P -b localhost:9092 -t messages
#   STOP_AT_END=true windrow run examples/spam.yaml
#   kcat -C -b localhost:9092 -t verdicts -e
name: spam
nodes:
  messages:
    kafka_source:
      brokers: ["${BROKERS:-localhost:9092}"]
      topics: [messages]
      group: spam
      stop_at_end: ${STOP_AT_END:-false}
      format: csv
      schema:
        text: string
        spam: int8 # the truth, which the model does not read
  scored:
    from: messages
    score: {model: models/spam.windrow, emit: [label, prediction]}
  out:
    from: scored
    kafka_sink:
      brokers: ["${BROKERS:-localhost:9092}"]
      topic: verdicts
