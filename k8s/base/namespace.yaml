apiVersion: v1
kind: Namespace
metadata:
  name: insightnet
  labels:
    pod-security.kubernetes.io/enforce: restricted
