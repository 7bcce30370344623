apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: insightnet
spec:
  # Gives both roles job="insightnet", which the dashboard and the rules select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: insightnet
  endpoints:
    - port: metrics
      path: /metrics
      interval: 15s
