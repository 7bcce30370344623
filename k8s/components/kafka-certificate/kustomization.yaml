# Mutual TLS, with the client's certificate and key from the Secret insightnet-kafka-certificate.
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
                  - {name: INSIGHTNET_TLS_CERT_FILE, value: /secrets/kafka-certificate/tls.crt}
                  - {name: INSIGHTNET_TLS_KEY_FILE, value: /secrets/kafka-certificate/tls.key}
                volumeMounts:
                  - {name: kafka-certificate, mountPath: /secrets/kafka-certificate, readOnly: true}
            volumes:
              - name: kafka-certificate
                secret:
                  secretName: insightnet-kafka-certificate
  - target:
      kind: ScaledObject
    patch: |
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
  - target:
      kind: TriggerAuthentication
    patch: |
      - op: add
        path: /spec/secretTargetRef/-
        value: {parameter: cert, name: insightnet-kafka-certificate, key: tls.crt}
      - op: add
        path: /spec/secretTargetRef/-
        value: {parameter: key, name: insightnet-kafka-certificate, key: tls.key}
