"""The two kinds of panel that the dashboard has, and the PromQL that most of them share."""

from string import ascii_uppercase
from typing import NamedTuple

from grafana_foundation_sdk.builders import common, prometheus, stat, timeseries
from grafana_foundation_sdk.builders.dashboard import ThresholdsConfig
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models.dashboard import DynamicConfigValue, Threshold, ThresholdsMode

DATASOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_DASHED = DynamicConfigValue("custom.lineStyle", {"fill": "dash", "dash": [10, 10]})


class Line(NamedTuple):
    legend: str
    query: str
    is_target: bool = False


def series(metric: str, where: str = "") -> str:
    """One of our metrics in the chosen deployment. `where` has more label matchers."""
    matchers = ", ".join(filter(None, ['namespace="$namespace"', where]))
    return f"insightnet_{metric}{{{matchers}}}"


def per_second(metric: str, where: str = "", *, by: str = "") -> str:
    return f"sum by ({by}) (rate({series(metric, where)}[$__rate_interval]))"


def mean(histogram: str, where: str = "", *, by: str = "") -> str:
    total, count = (per_second(f"{histogram}_{part}", where, by=by) for part in ("sum", "count"))
    return f"{total} / {count}"


def share(metric: str, part: str, whole: str = "") -> str:
    return f"{per_second(metric, part)} / {per_second(metric, whole)}"


def percentile(rank: str, histogram: str, where: str) -> str:
    buckets = per_second(f"{histogram}_bucket", where, by="le")
    return f"histogram_quantile({int(rank) / 100}, {buckets})"


def chart(
    title: str,
    description: str,
    unit: str,
    *lines: Line,
    stacked: bool = False,
    logarithmic: bool = False,
) -> timeseries.Panel:
    """A third of the dashboard wide. Targets are dashed."""
    panel = (
        timeseries.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .unit(unit)
        .span(8)
        .height(8)
        .legend(common.VizLegendOptions().show_legend(True))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI))
    )
    for name, line in zip(ascii_uppercase, lines, strict=False):
        panel.with_target(_query(line).ref_id(name).range())
        if line.is_target:
            panel.override_by_query(name, [_DASHED])
    if stacked:
        panel.stacking(common.StackingConfig().mode(styles.StackingMode.NORMAL)).fill_opacity(40)
    if logarithmic:
        scale = common.ScaleDistributionConfig().type(styles.ScaleDistribution.LOG).log(10)
        return panel.scale_distribution(scale)
    return panel.min(0)


def figure(title: str, description: str, unit: str, line: Line, *, span: int = 4) -> stat.Panel:
    """The present value, beside its legend if it has one."""
    text = styles.BigValueTextMode.VALUE_AND_NAME if line.legend else styles.BigValueTextMode.VALUE
    # Grafana's default would paint any value over 80 red.
    plain = ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps([Threshold(color="text")])
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .unit(unit)
        .span(span)
        .height(4)
        .text_mode(text)
        .thresholds(plain)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .with_target(_query(line).ref_id("A").instant())
    )


def _query(line: Line) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(line.query).legend_format(line.legend)
