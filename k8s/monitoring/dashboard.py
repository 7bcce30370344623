"""What the Grafana dashboard shows, row by row.

It is in the classic format, which the SDK calls deprecated, because any Grafana can load that.
"""

from grafana_foundation_sdk.builders import dashboard, stat, timeseries
from grafana_foundation_sdk.models.dashboard import Dashboard, DashboardCursorSync, VariableRefresh

from k8s.monitoring.panels import (
    DATASOURCE,
    Line,
    chart,
    figure,
    mean,
    per_second,
    percentile,
    series,
    share,
)
from streams.monitoring.targets import LATENCY_SECONDS, REVIEWS_PER_SECOND_A_GPU

_Panels = list[stat.Panel | timeseries.Panel]

_REVIEWS = per_second("reviews_total")
_TARGET = series("target_reviews_per_second")
_LAG = series("consumer_lag")
_MODELS = f"count by (model, device, precision) ({series('model_info')})"
_MODEL_LEGEND = "{{model}}, {{precision}} on {{device}}"


def build_dashboard() -> Dashboard:
    source = dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
    namespace = (
        dashboard.QueryVariable("namespace")
        .label("Deployment")
        .datasource(DATASOURCE)
        .query('label_values(up{job="insightnet"}, namespace)')
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
    )
    board = (
        dashboard.Dashboard("InsightNet")
        .uid("insightnet")
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .with_variable(source)
        .with_variable(namespace)
    )
    rows = {"Now": _now(), "Speed": _speed(), "Health": _health(), "Drift": _drift()}
    number = 0
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title).id(number := number + 1))
        for panel in panels:
            board.with_panel(panel.id(number := number + 1))
    return board.build()


def _now() -> _Panels:
    waiting = f"sum({series('consumer_lag', _role('infer'))})"
    letters = f"round(sum(increase({series('dead_letters_total')}[$__range])))"
    load = f"{_REVIEWS} / sum({_TARGET})"
    return [
        figure("Reviews a second", "Events delivered.", "short", Line("", _REVIEWS)),
        figure("Load", "That rate over the workers' targets.", "percentunit", Line("", load)),
        figure("Reviews waiting", "In partitions that have an owner.", "short", Line("", waiting)),
        figure("Dead letters", "In the time shown.", "short", Line("", letters)),
        figure("Model", "And its workers.", "short", Line(_MODEL_LEGEND, _MODELS), span=8),
    ]


def _speed() -> _Panels:
    on_cpu = series("target_reviews_per_second", 'device="cpu"')
    paper = f"max by (device) ({series('paper_reviews_per_second')})"
    aims = f"max by (device, percentile) ({series('target_latency_seconds')})"
    stages = per_second("stage_seconds_sum", by="stage")
    limits = f"max by (role) ({series('batch_limit')})"
    return [
        chart(
            "Throughput",
            "Reviews a second, against what all workers should reach at full load.",
            "short",
            Line("reviews", _REVIEWS),
            Line("target on {{device}}", f"sum by (device) ({_TARGET})", is_target=True),
        ),
        chart(
            "Throughput of the busiest worker",
            "Reviews a second. The paper ran T5-base on 48 vCPUs, and on a V100.",
            "short",
            Line("reviews", f"max({per_second('reviews_total', by='instance')})"),
            Line("CPU target", f"max({on_cpu})", is_target=True),
            Line("GPU target", f"vector({REVIEWS_PER_SECOND_A_GPU})", is_target=True),
            Line("the paper on {{device}}", paper, is_target=True),
            logarithmic=True,
        ),
        chart(
            "Latency",
            "From a record's timestamp to its event. The targets hold at half load.",
            "s",
            *(
                Line(f"p{rank}", percentile(rank, "end_to_end_seconds", _role("infer")))
                for rank in LATENCY_SECONDS
            ),
            Line("p99 until counted", percentile("99", "end_to_end_seconds", _role("count"))),
            Line("p{{percentile}} target on {{device}}", aims, is_target=True),
            logarithmic=True,
        ),
        chart(
            "Lag",
            "Records not yet handled. One partition far ahead of the rest has a hot key.",
            "short",
            Line("{{role}}", f"sum by (role) ({_LAG})"),
            Line("{{role}}, worst partition", f"max by (role) ({_LAG})"),
        ),
        chart(
            "Time by stage",
            "Seconds for each review, added over threads.",
            "s",
            Line("{{stage}}", f"{stages} / scalar({_REVIEWS} > 0)"),
            stacked=True,
        ),
        chart(
            "Batch fill",
            "A micro-batch's mean size over its limit. Full batches mean that work is waiting.",
            "percentunit",
            Line("{{role}}", f"{mean('batch_size', by='role')} / {limits}"),
        ),
    ]


def _health() -> _Panels:
    memory = 'process_resident_memory_bytes{job="insightnet", namespace="$namespace"}'
    return [
        chart(
            "Dead letters by reason",
            "Records refused in a second. `insightnet replay` sends them again.",
            "short",
            Line("{{reason}}", f"{per_second('dead_letters_total', by='reason')} > 0"),
            Line("all", per_second("dead_letters_total")),
        ),
        chart(
            "Workers by model version",
            "Shows scaling and rollouts.",
            "short",
            Line(_MODEL_LEGEND, _MODELS),
            stacked=True,
        ),
        chart("Memory", "Resident, for each worker.", "bytes", Line("{{instance}}", memory)),
        chart(
            "Counting",
            "In a second. An ignored event is a repeat, or an older version of its review.",
            "short",
            Line("events {{outcome}}", per_second("counted_events_total", by="outcome")),
            Line("windows published", per_second("windows_published_total")),
        ),
        chart(
            "Topic alerts and corrections",
            "In a second.",
            "short",
            Line("alerts", per_second("alerts_total")),
            Line("posts {{outcome}}", per_second("webhook_posts_total", by="outcome")),
            Line("corrections", per_second("corrections_total")),
        ),
        chart(
            "Held up",
            "All are 0 in a sound deployment.",
            "short",
            Line("partitions recovering", f"sum({series('recovering_partitions')})"),
            Line("workers behind the rollout", f"sum({series('rollout_pending')})"),
            Line("{{feature}} blocked", f"sum by (feature) ({series('feature_blocked')})"),
        ),
    ]


def _drift() -> _Panels:
    coverage = share("review_outcomes_total", 'outcome="covered"', 'outcome=~"covered|uncovered"')
    unread = per_second("review_outcomes_total", 'outcome="unsupported"')
    languages = per_second("review_languages_total", by="language")
    return [
        chart(
            "Coverage",
            "Of the reviews that were read, those with a topic of the taxonomy.",
            "percentunit",
            Line("coverage", coverage),
        ),
        chart(
            "Share of new topics",
            "Insights whose topic is not in the taxonomy.",
            "percentunit",
            Line("new", share("insights_total", 'status="new"')),
        ),
        chart(
            "Confidence",
            "Of insights on the taxonomy's topics.",
            "percentunit",
            Line("mean", mean("insight_confidence")),
            Line("lowest tenth", percentile("10", "insight_confidence", "")),
        ),
        chart(
            "Sentiment",
            "Negative insights of all insights, and the others for each review.",
            "percentunit",
            Line("negative", share("insights_total", 'polarity="negative"')),
            Line("complaints", f"{per_second('complaints_total')} / {_REVIEWS}"),
            Line("suggestions", f"{per_second('suggestions_total')} / {_REVIEWS}"),
        ),
        chart(
            "Languages",
            "Shares of the reviews with text.",
            "percentunit",
            Line("{{language}}", f"{languages} / scalar({per_second('review_languages_total')})"),
            stacked=True,
        ),
        chart(
            "Not read",
            "Reviews in a language that is not served.",
            "percentunit",
            Line("unsupported", f"{unread} / {_REVIEWS}"),
        ),
    ]


def _role(name: str) -> str:
    return f'role="{name}"'
