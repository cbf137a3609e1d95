# Untested: no cluster has run this. It has the Prometheus Operator scrape each copy in fraud.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: fraud
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: fraud}
  podMetricsEndpoints:
    - port: http
      path: /metrics
      authorization:
        credentials: {name: fraud, key: token}
