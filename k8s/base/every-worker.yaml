apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-worker
spec:
  template:
    spec:
      containers:
        - name: insightnet
          ports:
            - {name: http, containerPort: 9464}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: insightnet
          matchLabelKeys: [app.kubernetes.io/component]
