apiVersion: 1
providers:
  - name: insightnet
    type: file
    options:
      path: /etc/grafana/dashboards
