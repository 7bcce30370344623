# TLS with a private authority, from the Secret insightnet-kafka-authority.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target:
      kind: Deployment|StatefulSet
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: every-pod
      spec:
        template:
          spec:
            containers:
              - name: insightnet
                env:
                  - {name: INSIGHTNET_TLS_CA_FILE, value: /secrets/kafka-authority/ca.crt}
                volumeMounts:
                  - {name: kafka-authority, mountPath: /secrets/kafka-authority, readOnly: true}
            volumes:
              - name: kafka-authority
                secret:
                  secretName: insightnet-kafka-authority
  - target:
      kind: ScaledObject
    patch: |
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
  - target:
      kind: TriggerAuthentication
    patch: |
      - op: add
        path: /spec/secretTargetRef/-
        value: {parameter: ca, name: insightnet-kafka-authority, key: ca.crt}
