# Kustomize adds every-pod.yaml and every-worker.yaml.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: insightnet-count
spec:
  replicas: 2
  serviceName: insightnet-count
  # A counter that is recovering is not ready, and must not hold up the others.
  podManagementPolicy: Parallel
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: insightnet
      app.kubernetes.io/component: count
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: insightnet
          image: insightnet
          args: [worker, --role, count]
          env:
            - name: INSIGHTNET_ALERT_WEBHOOK
              valueFrom:
                secretKeyRef: {name: insightnet-webhook, key: url, optional: true}
          # The limit lets one counter hold all partitions while the other restarts.
          resources:
            requests: {cpu: 500m, memory: 384Mi}
            limits: {memory: 1Gi}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
---
apiVersion: v1
kind: Service
metadata:
  name: insightnet-count
  labels:
    app.kubernetes.io/component: count
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: insightnet
    app.kubernetes.io/component: count
  ports:
    - {name: metrics, port: 9464, targetPort: http}
