apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../base

patches:
  - path: infer.yaml
  - target:
      kind: ScaledObject
    patch: |
      - {op: replace, path: /spec/minReplicaCount, value: 1}
      - {op: replace, path: /spec/maxReplicaCount, value: 4}
      - {op: replace, path: /spec/triggers/0/metadata/lagThreshold, value: "25000"}

# Counters and the Observer run no model, and keep the smaller image.
images:
  - name: insightnet
    newName: insightnet
    newTag: cpu
  - name: insightnet-gpu
    newName: insightnet
    newTag: gpu
