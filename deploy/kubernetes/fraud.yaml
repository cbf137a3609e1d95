# Untested: no cluster has run this. docs/install.md says what is checked, and how to apply it.
# It needs the image, the ConfigMap fraud-model with the key fraud.json, and the Secret fraud with kafka-password and token.
apiVersion: v1
kind: ConfigMap
metadata:
  name: fraud-job
data:
  # A job is read at the start, so follow a change with: kubectl rollout restart statefulset/fraud
  job.yaml: |
    name: fraud
    delivery: exactly_once
    state_dir: /var/lib/windrow/state
    x-cluster: &cluster
      brokers: ["${BROKERS}"]
      tls: {enabled: "${KAFKA_TLS}"}
      sasl: {mechanism: "${KAFKA_MECHANISM}", username: fraud, password_file: /etc/windrow/secrets/kafka-password}
    nodes:
      payments:
        kafka_source:
          <<: *cluster
          topics: [payments] # keyed by id, as the outcomes are, and with as many partitions
          group: fraud
          schema: {id: int64, amount: float64, merchant: string, channel: string, hour: int32,
                   km_from_home: float64, idle_minutes: float64, account_days: int32}
          on_error: {dead_letter: rejected}
      outcomes:
        kafka_source:
          <<: *cluster
          topics: [outcomes]
          group: fraud
          schema: {id: int64, fraud: bool}
          on_error: {dead_letter: rejected}
      scored:
        from: payments
        score: {model: /etc/windrow/model/fraud.json, emit: [prediction, model_version]} # swapped when the file changes
      out:
        from: scored
        kafka_sink: {<<: *cluster, topic: scores, key: id, columns: [id, prediction, model_version]}
      joined:
        from: scored
        join_labels: {labels: outcomes, id: id, label: fraud, within: 30d}
      quality:
        from: joined
        monitor: {model: /etc/windrow/model/fraud.json, label: fraud}
      reports:
        from: quality
        kafka_sink: {<<: *cluster, topic: fraud-quality}
      rejected:
        kafka_sink: {<<: *cluster, topic: fraud-rejected}
---
# Headless, since each copy has metrics and a page of its own.
apiVersion: v1
kind: Service
metadata:
  name: fraud
  labels: {app.kubernetes.io/name: fraud}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a copy that is not ready is the one to look at
  selector: {app.kubernetes.io/name: fraud}
  ports:
    - {name: http, port: 9090, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fraud
spec:
  # The copies share the partitions. Any beyond the number of partitions stand by, and are ready.
  replicas: 3
  podManagementPolicy: Parallel
  serviceName: fraud
  selector:
    matchLabels: {app.kubernetes.io/name: fraud}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fraud}
    spec:
      # SIGTERM drains the job and commits. That may wait for the brokers for twice retry_timeout, which is 30s.
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named windrow would otherwise set WINDROW_ variables
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: windrow
          image: windrow:devel # put the name that you pushed it under here
          args:
            - run
            - /etc/windrow/job/job.yaml
            - --listen=0.0.0.0:9090
            - --token-file=/etc/windrow/secrets/token
            - --log-format=json
          env:
            - {name: BROKERS, value: "kafka:9093"}
            - {name: KAFKA_TLS, value: "true"}
            - {name: KAFKA_MECHANISM, value: scram-sha-512}
          ports:
            - {name: http, containerPort: 9090}
          # Probes need no token. /healthz does not depend on Kafka: the job exits by itself after retry_timeout.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            # Go sizes itself by a CPU limit, and not by a request.
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # With no subPath, so that a new model or password reaches the running job.
            - {name: job, mountPath: /etc/windrow/job, readOnly: true}
            - {name: model, mountPath: /etc/windrow/model, readOnly: true}
            - {name: secrets, mountPath: /etc/windrow/secrets, readOnly: true}
            - {name: state, mountPath: /var/lib/windrow}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: job, configMap: {name: fraud-job}}
        - {name: model, configMap: {name: fraud-model}}
        - {name: secrets, secret: {secretName: fraud, defaultMode: 288}} # 0440
        - {name: tmp, emptyDir: {}}
  # The payments that wait for an outcome are also in a changelog topic. The volume saves reading it after a clean
  # restart, and keeps the monitor's windows.
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fraud
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # in an outage of Kafka no copy is ready, and that must not block a drain
  selector:
    matchLabels: {app.kubernetes.io/name: fraud}
