apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: insightnet-infer
spec:
  scaleTargetRef:
    name: insightnet-infer
  minReplicaCount: 2
  # A worker beyond the number of partitions would have nothing to read.
  maxReplicaCount: 24
  triggers:
    - type: kafka
      metadata:
        # settings-for-keda.yaml fills in these three.
        bootstrapServers: BROKER
        topic: TOPIC
        consumerGroup: GROUP-infer
        offsetResetPolicy: earliest
        # A worker for each 10 s of work that waits.
        lagThreshold: "2500"
      authenticationRef:
        name: insightnet-kafka
    # Enough workers leave no lag, so lag alone would take them away again.
    - type: cpu
      metricType: Utilization
      metadata:
        value: "75"
  advanced:
    horizontalPodAutoscalerConfig:
      # Each change is a rebalance, which pauses the group and so adds lag.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 30
          policies:
            - {type: Percent, value: 100, periodSeconds: 60}
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Percent, value: 25, periodSeconds: 300}
---
# The Kafka components add their secrets to it.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: insightnet-kafka
spec:
  secretTargetRef: []
