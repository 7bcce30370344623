import math
import resource
import sys
import time
from collections import defaultdict
from itertools import cycle, islice
from statistics import fmean, quantiles

import click
import msgspec

from insightnet.cli.options import POSITIVE, option, settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput
from insightnet.cli.settings import ModelSettings
from insightnet.errors import InsightNetError
from streams.demo import SAMPLE_REVIEWS
from streams.monitoring.targets import STREAM_SHARE

SINGLE_REVIEWS = 200
PLANNED_LOAD = 0.5
"""The latency targets hold at half of full load."""


@click.command()
@click.argument("source", type=FILE_OR_URL, default=str(SAMPLE_REVIEWS))
@option(
    "reviews", "How many to analyse. A shorter SOURCE is repeated.", default=4000, type=POSITIVE
)
@option("reviews_per_day", "The load to size for.", default=10_000_000, type=POSITIVE)
@option("json", "Write the figures as JSON.", default=False)
@settings(reading=ReadSettings, model=ModelSettings)
def bench(
    source: str,
    reviews: int,
    reviews_per_day: int,
    json: bool,
    reading: ReadSettings,
    model: ModelSettings,
) -> None:
    """Measure this machine on the reviews of SOURCE, and estimate the workers that a load needs.

    Time grows with the length of the text, so give your own reviews. The samples are short.
    """
    given = ReviewInput(source, reading)
    workload = list(islice(cycle(islice(given, reviews)), reviews))
    if not workload:
        raise InsightNetError(f"{given.name} has no reviews")
    stages: dict[str, list[float]] = defaultdict(list)
    net = model.load(observe=lambda stage, seconds: stages[stage].append(seconds))

    alone = []
    for review in islice(cycle(workload), SINGLE_REVIEWS):
        started = time.perf_counter()
        net.analyze(review)
        alone.append(1000 * (time.perf_counter() - started))
    stages.clear()
    started = time.perf_counter()
    rate = sum(1 for _ in net.stream(workload)) / (time.perf_counter() - started)

    percentiles = quantiles(alone, n=100)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    figures = {
        "model": net.model_id,
        "device": f"{net.device}, {net.precision}",
        "threads": net.threads,
        "reviews": len(workload),
        "mean_characters": round(fmean(review.text_chars for review in workload)),
        "reviews_per_second": round(rate, 1),
        "one_review_p50_ms": round(percentiles[49], 1),
        "one_review_p99_ms": round(percentiles[98], 1),
        "peak_memory_mb": round(peak / (1e6 if sys.platform == "darwin" else 1e3)),
        **{
            f"{stage}_ms_per_review": round(1000 * sum(s) / reviews, 2)
            for stage, s in stages.items()
        },
        "reviews_per_day": reviews_per_day,
        "estimated_workers": math.ceil(
            reviews_per_day / 86_400 / (rate * STREAM_SHARE * PLANNED_LOAD)
        ),
    }
    if json:
        click.echo(msgspec.json.format(msgspec.json.encode(figures)))
    else:
        for name, value in figures.items():
            click.echo(
                f"{name.replace('_', ' '):<26}{value:{'' if isinstance(value, str) else ','}}"
            )
        click.echo(
            f"\nThe estimate is of workers like this one at half load, if the stream reaches "
            f"{STREAM_SHARE:.0%} of this rate."
        )
    given.exit()
