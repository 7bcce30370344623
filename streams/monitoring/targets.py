"""The rates and latencies to set a deployment against: our targets, and the paper's figures."""

from streams.monitoring import metrics

REVIEWS_PER_SECOND_A_CORE = 170
STREAM_SHARE = 0.75
"""Of the engine's rate, on cores that also parse, send and count."""
REVIEWS_PER_SECOND_A_GPU = 5000
LATENCY_SECONDS = {"50": 0.05, "99": 0.2}
PAPER_SECONDS_FOR_20000 = {"cpu": 5 * 3600 + 33 * 60, "cuda": 2 * 3600 + 30 * 60}
"""InsightNet, table 4: T5-base on 48 vCPUs, and on a V100."""


def export_targets(device: str, threads: int) -> None:
    on_cpu = REVIEWS_PER_SECOND_A_CORE * STREAM_SHARE * threads
    rate = REVIEWS_PER_SECOND_A_GPU if device == "cuda" else on_cpu
    metrics.TARGET_RATE.labels(device).set(rate)
    for percentile, seconds in LATENCY_SECONDS.items():
        metrics.TARGET_LATENCY.labels(device, percentile).set(seconds)
    for paper_device, seconds in PAPER_SECONDS_FOR_20000.items():
        metrics.PAPER_RATE.labels(paper_device).set(20_000 / seconds)
