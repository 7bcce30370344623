# A user name and password over TLS, from the Secret insightnet-kafka-sasl.
# For PLAIN or SCRAM-SHA-256, change the mechanism, and KEDA's `sasl` to plaintext or scram_sha256.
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
                  - {name: INSIGHTNET_SASL_MECHANISM, value: SCRAM-SHA-512}
                  - name: INSIGHTNET_SASL_USERNAME
                    valueFrom:
                      secretKeyRef: {name: insightnet-kafka-sasl, key: username}
                  - {name: INSIGHTNET_SASL_PASSWORD_FILE, value: /secrets/kafka-sasl/password}
                volumeMounts:
                  - {name: kafka-sasl, mountPath: /secrets/kafka-sasl, readOnly: true}
            volumes:
              - name: kafka-sasl
                secret:
                  secretName: insightnet-kafka-sasl
  - target:
      kind: ScaledObject
    patch: |
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
      - {op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512}
  - target:
      kind: TriggerAuthentication
    patch: |
      - op: add
        path: /spec/secretTargetRef/-
        value: {parameter: username, name: insightnet-kafka-sasl, key: username}
      - op: add
        path: /spec/secretTargetRef/-
        value: {parameter: password, name: insightnet-kafka-sasl, key: password}
