# Nothing comes in but what the next two policies allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: insightnet
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: insightnet
  policyTypes: [Ingress, Egress]
  egress:
    # DNS, wherever the cluster runs it.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    # Kafka's usual ports. Add `to` for your brokers' addresses.
    - ports:
        - {protocol: TCP, port: 9092, endPort: 9098}
    # The webhook, a schema registry, OAuth tokens and rollouts from the hub. Nothing else needs it.
    - ports:
        - {protocol: TCP, port: 443}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: insightnet-metrics
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: insightnet
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [infer, count]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - {protocol: TCP, port: 9464}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: insightnet-observer
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: insightnet
      app.kubernetes.io/component: observer
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              insightnet-observer-client: "true"
      ports:
        - {protocol: TCP, port: 8750}
