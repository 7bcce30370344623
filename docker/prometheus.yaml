global:
  scrape_interval: 15s

rule_files: [rules.yaml]

scrape_configs:
  - job_name: insightnet
    static_configs:
      - targets: ["worker:9464"]
        # The dashboard and the rules tell deployments apart by this label.
        labels:
          namespace: compose
