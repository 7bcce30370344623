apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - service-monitor.yaml
  - prometheus-rule.yaml

# kube-prometheus-stack takes only monitors and rules that carry the name of its Helm release.
labels:
  - pairs:
      release: kube-prometheus-stack

configMapGenerator:
  - name: insightnet-dashboard
    files: [insightnet.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
