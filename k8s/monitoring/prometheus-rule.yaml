# `make dashboard` writes this from rules.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: insightnet
spec:
  groups:
    - name: insightnet-availability
      rules:
        - alert: InsightNetNotScraped
          expr: absent(up{job="insightnet"})
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: Prometheus knows of no InsightNet worker.
            runbook_url: docs/runbook.md#insightnetnotscraped

        - alert: InsightNetWorkerDown
          expr: up{job="insightnet"} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The worker {{ $labels.instance }} doesn't answer.
            runbook_url: docs/runbook.md#insightnetworkerdown

        - alert: InsightNetRoleMissing
          expr: |
            (
              label_replace(group by (namespace) (up{job="insightnet"}), "role", "infer", "", "")
              or label_replace(group by (namespace) (up{job="insightnet"}), "role", "count", "", "")
            )
            unless on (namespace, role) insightnet_consumer_lag
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: No worker holds a partition of the {{ $labels.role }} role.
            runbook_url: docs/runbook.md#insightnetrolemissing

        - alert: InsightNetRestarting
          expr: changes(process_start_time_seconds{job="insightnet"}[30m]) >= 3
          labels: {severity: warning}
          annotations:
            summary: The worker {{ $labels.instance }} restarted {{ $value }} times in half an hour.
            runbook_url: docs/runbook.md#insightnetrestarting

        - alert: InsightNetKafkaAway
          expr: sum by (namespace) (rate(insightnet_outage_waits_total[2m])) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Workers are waiting for Kafka or the schema registry.
            runbook_url: docs/runbook.md#insightnetkafkaaway

        # A transaction's marker leaves a lag of 1 in a partition that is read to its end.
        - alert: InsightNetStalled
          expr: |
            sum by (namespace, role, instance) (insightnet_consumer_lag > 10)
            unless sum by (namespace, role, instance) (rate(insightnet_batch_size_count[5m])) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The {{ $labels.role }} agent of {{ $labels.instance }} has work and does none.
            runbook_url: docs/runbook.md#insightnetstalled

        - alert: InsightNetRecoveryIsSlow
          expr: sum by (namespace) (insightnet_recovering_partitions) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} partitions publish no counts while they recover."
            runbook_url: docs/runbook.md#insightnetrecoveryisslow

        - alert: InsightNetFeatureBlocked
          expr: max by (namespace, feature) (insightnet_feature_blocked) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Kafka refuses the topic or group of {{ $labels.feature }}.
            runbook_url: docs/runbook.md#insightnetfeatureblocked

        - alert: InsightNetWebhookFailing
          expr: |
            sum by (namespace) (increase(insightnet_webhook_posts_total{outcome="dropped"}[30m])) > 0
            or (
              sum by (namespace) (increase(insightnet_webhook_posts_total{outcome="failed"}[10m])) > 0
              unless
              sum by (namespace) (increase(insightnet_webhook_posts_total{outcome="delivered"}[10m])) > 0
            )
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Topic alerts don't reach the webhook.
            runbook_url: docs/runbook.md#insightnetwebhookfailing

    - name: insightnet-work
      rules:
        # A backfill is a long queue too, but one that shrinks.
        - alert: InsightNetFallingBehind
          expr: |
            sum by (namespace, role) (insightnet_consumer_lag)
              / (sum by (namespace, role) (rate(insightnet_batch_size_sum[10m])) > 0) > 300
            and deriv((sum by (namespace, role) (insightnet_consumer_lag))[10m:30s]) >= 0
            and sum by (namespace, role) (insightnet_consumer_lag) > 1000
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The {{ $labels.role }} role is {{ $value | humanizeDuration }} behind, and not catching up.
            runbook_url: docs/runbook.md#insightnetfallingbehind

        - alert: InsightNetSlow
          expr: |
            histogram_quantile(
              0.99, sum by (namespace, le) (rate(insightnet_end_to_end_seconds_bucket{role="infer"}[10m]))
            ) > 10 * max by (namespace) (insightnet_target_latency_seconds{percentile="99"})
            unless sum by (namespace) (insightnet_consumer_lag{role="infer"}) > 1000
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: With little waiting, the p99 latency is over ten times its target.
            runbook_url: docs/runbook.md#insightnetslow

        - alert: InsightNetDeadLetters
          expr: |
            (sum by (namespace) (increase(insightnet_dead_letters_total[30m])) >= 10)
            / (
              sum by (namespace) (increase(insightnet_dead_letters_total[30m]))
              + sum by (namespace) (increase(insightnet_reviews_total[30m]))
            ) > 0.01
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanizePercentage }} of records are refused."
            runbook_url: docs/runbook.md#insightnetdeadletters

        - alert: InsightNetModelFailing
          expr: |
            sum by (namespace, reason) (
              increase(insightnet_dead_letters_total{reason=~"inference_failed|model_unavailable"}[1h])
            ) > 0
          labels: {severity: warning}
          annotations:
            summary: Sound reviews were refused with {{ $labels.reason }}.
            runbook_url: docs/runbook.md#insightnetmodelfailing

        - alert: InsightNetRolloutStuck
          expr: sum by (namespace) (insightnet_rollout_pending) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} workers serve another model than the rolled-out one."
            runbook_url: docs/runbook.md#insightnetrolloutstuck

    # The last six hours, if they had 500 reviews or insights, against the week before them.
    - name: insightnet-drift
      rules:
        - record: namespace:insightnet_coverage:ratio6h
          expr: |
            sum by (namespace) (increase(insightnet_review_outcomes_total{outcome="covered"}[6h]))
            / (
              sum by (namespace) (increase(insightnet_review_outcomes_total{outcome=~"covered|uncovered"}[6h]))
              >= 500
            )

        - record: namespace:insightnet_new_topics:ratio6h
          expr: |
            sum by (namespace) (increase(insightnet_insights_total{status="new"}[6h]))
            / (sum by (namespace) (increase(insightnet_insights_total[6h])) >= 500)

        - record: namespace:insightnet_confidence:mean6h
          expr: |
            sum by (namespace) (increase(insightnet_insight_confidence_sum[6h]))
            / (sum by (namespace) (increase(insightnet_insight_confidence_count[6h])) >= 500)

        - alert: InsightNetCoverageFell
          expr: |
            avg_over_time(namespace:insightnet_coverage:ratio6h[7d] offset 6h)
            - namespace:insightnet_coverage:ratio6h > 0.1
          for: 1h
          labels: {severity: info}
          annotations:
            summary: Coverage is over 10 points below last week's.
            runbook_url: docs/runbook.md#insightnetcoveragefell

        - alert: InsightNetNewTopicsRose
          expr: |
            namespace:insightnet_new_topics:ratio6h
            - avg_over_time(namespace:insightnet_new_topics:ratio6h[7d] offset 6h) > 0.05
          for: 1h
          labels: {severity: info}
          annotations:
            summary: The share of new topics is over 5 points above last week's.
            runbook_url: docs/runbook.md#insightnetnewtopicsrose

        - alert: InsightNetConfidenceFell
          expr: |
            avg_over_time(namespace:insightnet_confidence:mean6h[7d] offset 6h)
            - namespace:insightnet_confidence:mean6h > 0.05
          for: 1h
          labels: {severity: info}
          annotations:
            summary: Mean confidence is over 5 points below last week's.
            runbook_url: docs/runbook.md#insightnetconfidencefell
