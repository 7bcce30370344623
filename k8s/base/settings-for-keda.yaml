# KEDA must watch the broker, topic and group that settings.env gives the workers.
- source:
    kind: ConfigMap
    name: insightnet-settings
    fieldPath: data.INSIGHTNET_BROKER
  targets:
    - select:
        kind: ScaledObject
      fieldPaths: ["spec.triggers.[type=kafka].metadata.bootstrapServers"]
- source:
    kind: ConfigMap
    name: insightnet-settings
    fieldPath: data.INSIGHTNET_REVIEWS_TOPIC
  targets:
    - select:
        kind: ScaledObject
      fieldPaths: ["spec.triggers.[type=kafka].metadata.topic"]
- source:
    kind: ConfigMap
    name: insightnet-settings
    fieldPath: data.INSIGHTNET_GROUP
  targets:
    - select:
        kind: ScaledObject
      fieldPaths: ["spec.triggers.[type=kafka].metadata.consumerGroup"]
      options:
        delimiter: "-"
        index: 0
