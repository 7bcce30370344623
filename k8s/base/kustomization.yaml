apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: insightnet

resources:
  - namespace.yaml
  - infer.yaml
  - count.yaml
  - observer.yaml
  - scaling.yaml
  - disruption.yaml
  - network.yaml
  - ../monitoring

# How the pods and KEDA reach Kafka. With none of these it is in plain text, with no login.
components:
  - ../components/kafka-sasl
  # - ../components/kafka-authority
  # - ../components/kafka-certificate

labels:
  - pairs:
      app.kubernetes.io/name: insightnet
    includeTemplates: true

configMapGenerator:
  - name: insightnet-settings
    envs: [settings.env]

patches:
  - path: every-pod.yaml
    target:
      kind: Deployment|StatefulSet
  - path: every-worker.yaml
    target:
      kind: Deployment|StatefulSet
      name: insightnet-(infer|count)

replacements:
  - path: settings-for-keda.yaml
