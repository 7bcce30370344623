# No GPU has been measured, so these resources and the overlay's lag threshold are estimates.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: insightnet-infer
spec:
  # A new pod may have to wait for the GPU of the one that it replaces.
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: insightnet
          image: insightnet-gpu
          env:
            - {name: INSIGHTNET_BATCH_SIZE, value: "2000"}
          resources:
            requests: {memory: 4Gi}
            limits: {memory: 6Gi, nvidia.com/gpu: "1"}
