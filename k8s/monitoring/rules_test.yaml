# promtool test rules k8s/monitoring/rules_test.yaml
# Each check lists all alerts that fire at that time, so it also shows that the others are quiet.
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: a sound deployment that gets no reviews
    interval: 1m
    input_series:
      - &up
        series: up{namespace="shop", job="insightnet", instance="a"}
        values: 1x900
      - &infer
        series: insightnet_consumer_lag{namespace="shop", role="infer", instance="a", partition="0"}
        values: 1x900
      - &count
        series: insightnet_consumer_lag{namespace="shop", role="count", instance="a", partition="0"}
        values: 0x900
      - series: insightnet_reviews_total{namespace="shop"}
        values: 0x60
      - series: insightnet_dead_letters_total{namespace="shop", reason="not_json"}
        values: 0x60
      - series: insightnet_batch_size_sum{namespace="shop", role="infer", instance="a"}
        values: 5x60
    promql_expr_test:
      - &firing
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h

  - name: no worker is scraped
    interval: 1m
    input_series:
      - series: up{namespace="shop", job="other"}
        values: 1x20
    promql_expr_test:
      - <<: *firing
        eval_time: 9m
      - <<: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="InsightNetNotScraped"}', value: 1}

  - name: a worker stops answering, at first briefly
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: up{namespace="shop", job="insightnet", instance="b"}
        values: 0 0 0 1x6 0x10
    promql_expr_test:
      - <<: *firing
        eval_time: 6m
      - <<: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="InsightNetWorkerDown"}', value: 1}

  - name: another deployment's counter is no counter of this one
    interval: 1m
    input_series:
      - *up
      - *infer
      - series: insightnet_consumer_lag{namespace="other", role="count"}
        values: 0x20
    promql_expr_test:
      - <<: *firing
        eval_time: 9m
      - <<: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="InsightNetRoleMissing"}', value: 1}
    alert_rule_test:
      - alertname: InsightNetRoleMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: critical, role: count}
            exp_annotations:
              summary: No worker holds a partition of the count role.
              runbook_url: docs/runbook.md#insightnetrolemissing

  - name: a worker restarts once, and then again and again
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: process_start_time_seconds{namespace="shop", job="insightnet", instance="a"}
        values: 1x4 2x9 3x4 4x9
    promql_expr_test:
      - <<: *firing
        eval_time: 12m
      - <<: *firing
        eval_time: 22m
        exp_samples:
          - {labels: '{alertname="InsightNetRestarting"}', value: 1}

  - name: Kafka is away for a moment, and then for long
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_outage_waits_total{namespace="shop"}
        values: 0 0 9x12 10+5x15
    promql_expr_test:
      - <<: *firing
        eval_time: 9m
      - <<: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="InsightNetKafkaAway"}', value: 1}

  - name: one worker stalls while another works
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_consumer_lag{namespace="shop", role="infer", instance="b", partition="1"}
        values: 500x30
      - series: insightnet_batch_size_count{namespace="shop", role="infer", instance="b"}
        values: 0+9x10 90x20
      - series: insightnet_batch_size_count{namespace="shop", role="infer", instance="a"}
        values: 0+9x30
    promql_expr_test:
      - <<: *firing
        eval_time: 12m
      - <<: *firing
        eval_time: 22m
        exp_samples:
          - {labels: '{alertname="InsightNetStalled"}', value: 1}

  - name: a worker has never finished a batch
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_consumer_lag{namespace="shop", role="count", instance="b", partition="1"}
        values: 500x10
    promql_expr_test:
      - <<: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="InsightNetStalled"}', value: 1}

  - name: a recovery goes on
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_recovering_partitions{namespace="shop"}
        values: 3x40
    promql_expr_test:
      - <<: *firing
        eval_time: 25m
      - <<: *firing
        eval_time: 31m
        exp_samples:
          - {labels: '{alertname="InsightNetRecoveryIsSlow"}', value: 1}

  - name: a feature is blocked
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_feature_blocked{namespace="shop", feature="alerts"}
        values: 1x20
      - series: insightnet_feature_blocked{namespace="shop", feature="rollouts"}
        values: 0x20
    promql_expr_test:
      - <<: *firing
        eval_time: 5m
      - <<: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="InsightNetFeatureBlocked"}', value: 1}

  - name: some posts fail, and then all
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_webhook_posts_total{namespace="shop", outcome="failed"}
        values: 0+1x50
      - series: insightnet_webhook_posts_total{namespace="shop", outcome="delivered"}
        values: 0+1x20 20x30
    promql_expr_test:
      - <<: *firing
        eval_time: 20m
      - <<: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="InsightNetWebhookFailing"}', value: 1}

  - name: a post is dropped among delivered ones
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_webhook_posts_total{namespace="shop", outcome="dropped"}
        values: 0 0 1x50
      - series: insightnet_webhook_posts_total{namespace="shop", outcome="delivered"}
        values: 0+1x50
    promql_expr_test:
      - <<: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="InsightNetWebhookFailing"}', value: 1}
      - <<: *firing
        eval_time: 45m

  - name: the queue grows
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_batch_size_sum{namespace="shop", role="infer", instance="a"}
        values: 0+6000x60
      - series: insightnet_batch_size_count{namespace="shop", role="infer", instance="a"}
        values: 0+60x60
      - series: insightnet_consumer_lag{namespace="shop", role="infer", instance="a", partition="1"}
        values: 29999+1000x60
    promql_expr_test:
      - <<: *firing
        eval_time: 15m
      - <<: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="InsightNetFallingBehind"}', value: 1}
    alert_rule_test:
      - alertname: InsightNetFallingBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: warning, role: infer}
            exp_annotations:
              summary: The infer role is 10m 0s behind, and not catching up.
              runbook_url: docs/runbook.md#insightnetfallingbehind

  - name: a backfill is late, and its queue shrinks
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_batch_size_sum{namespace="shop", role="infer", instance="a"}
        values: 0+6000x60
      - series: insightnet_batch_size_count{namespace="shop", role="infer", instance="a"}
        values: 0+60x60
      - series: insightnet_target_latency_seconds{namespace="shop", percentile="99"}
        values: 0.2x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="0.2"}
        values: 0+0x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="15"}
        values: 0+100x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="+Inf"}
        values: 0+100x60
      - series: insightnet_consumer_lag{namespace="shop", role="infer", instance="a", partition="1"}
        values: 900000-5000x60
    promql_expr_test:
      - <<: *firing
        eval_time: 50m

  - name: events are slow with nothing waiting
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_target_latency_seconds{namespace="shop", percentile="99"}
        values: 0.2x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="0.2"}
        values: 0+90x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="15"}
        values: 0+100x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="+Inf"}
        values: 0+100x60
    promql_expr_test:
      - <<: *firing
        eval_time: 25m
      - <<: *firing
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="InsightNetSlow"}', value: 1}

  - name: events are fast
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_target_latency_seconds{namespace="shop", percentile="99"}
        values: 0.2x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="0.2"}
        values: 0+100x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="15"}
        values: 0+100x60
      - series: insightnet_end_to_end_seconds_bucket{namespace="shop", role="infer", le="+Inf"}
        values: 0+100x60
    promql_expr_test:
      - <<: *firing
        eval_time: 35m

  - name: few records are refused, and then many
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_reviews_total{namespace="shop"}
        values: 0+1000x80
      - series: insightnet_dead_letters_total{namespace="shop", reason="not_json"}
        values: 0+5x40 250+50x40
    promql_expr_test:
      - <<: *firing
        eval_time: 40m
      - <<: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="InsightNetDeadLetters"}', value: 1}

  - name: one bad record of three is no trend
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_reviews_total{namespace="shop"}
        values: 0 2x20
      - series: insightnet_dead_letters_total{namespace="shop", reason="not_json"}
        values: 0 1x20
    promql_expr_test:
      - <<: *firing
        eval_time: 15m

  - name: the model fails on one review
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_dead_letters_total{namespace="shop", reason="inference_failed"}
        values: 0x5 1x80
    promql_expr_test:
      - <<: *firing
        eval_time: 4m
      - <<: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="InsightNetModelFailing"}', value: 1}
      - <<: *firing
        eval_time: 70m

  - name: a rollout passes, and another sticks
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_rollout_pending{namespace="shop"}
        values: 1 1 0x9 1x20
    promql_expr_test:
      - <<: *firing
        eval_time: 11m
      - <<: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="InsightNetRolloutStuck"}', value: 1}

  - name: the reviews change after eight hours
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_review_outcomes_total{namespace="shop", outcome="covered"}
        values: 0+9x480 4326+6x420
      - series: insightnet_review_outcomes_total{namespace="shop", outcome="uncovered"}
        values: 0+1x480 484+4x420
      - series: insightnet_insights_total{namespace="shop", status="known"}
        values: 0+10x480 4808+8x420
      - series: insightnet_insights_total{namespace="shop", status="new"}
        values: 0+0x480 2+2x420
      - series: insightnet_insight_confidence_sum{namespace="shop"}
        values: 0+8x480 3846+6x420
      - series: insightnet_insight_confidence_count{namespace="shop"}
        values: 0+10x480 4810+10x420
    promql_expr_test:
      - <<: *firing
        eval_time: 8h
      - <<: *firing
        eval_time: 14h
        exp_samples:
          - {labels: '{alertname="InsightNetCoverageFell"}', value: 1}
          - {labels: '{alertname="InsightNetNewTopicsRose"}', value: 1}
          - {labels: '{alertname="InsightNetConfidenceFell"}', value: 1}

  - name: the same change in too few reviews
    interval: 1m
    input_series:
      - *up
      - *infer
      - *count
      - series: insightnet_review_outcomes_total{namespace="shop", outcome="covered"}
        values: 0+1.125x480 540.75+0.75x420
      - series: insightnet_review_outcomes_total{namespace="shop", outcome="uncovered"}
        values: 0+0.125x480 60.5+0.5x420
      - series: insightnet_insights_total{namespace="shop", status="known"}
        values: 0+1.25x480 601+1.0x420
      - series: insightnet_insights_total{namespace="shop", status="new"}
        values: 0+0x480 0.25+0.25x420
      - series: insightnet_insight_confidence_sum{namespace="shop"}
        values: 0+1.0x480 480.75+0.75x420
      - series: insightnet_insight_confidence_count{namespace="shop"}
        values: 0+1.25x480 601.25+1.25x420
    promql_expr_test:
      - <<: *firing
        eval_time: 14h
