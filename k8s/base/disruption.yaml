# The Observer has no budget: with its one replica, any would either do nothing or block a drain.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: insightnet-infer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: insightnet
      app.kubernetes.io/component: infer
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: insightnet-count
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: insightnet
      app.kubernetes.io/component: count
