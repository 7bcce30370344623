"""Measures InsightNet through each interface beside its peers, and prints Markdown tables."""

import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import click
import msgspec
from msgspec.structs import replace

from benchmarks.speed import peers
from benchmarks.speed.jobs import Prompting, peer_jobs
from benchmarks.speed.stream import Stream, running_stream
from insightnet import InsightNet, Review, read_reviews
from insightnet.cores import usable_cores
from streams.demo import SAMPLE_REVIEWS

PARTS = ("interfaces", "stream", "peers")
SHORT_CHARS = 80
LONG_CHARS = 20_000
Workloads = dict[str, list[Review]]


@click.command(help=__doc__)
@click.argument("feed", type=click.Path(exists=True), default=str(SAMPLE_REVIEWS))
@click.option("--reviews", default=20_000, help="The large workload. FEED is repeated to fill it.")
@click.option("--peer-reviews", default=1000, help="The sample of it that CTranslate2 gets.")
@click.option("--memory-rounds", default=1, help="How often the stream takes the large workload.")
@click.option("--only", type=click.Choice(PARTS), multiple=True, default=PARTS)
def main(
    feed: str, reviews: int, peer_reviews: int, memory_rounds: int, only: Sequence[str]
) -> None:
    usual = list(islice(cycle(read_reviews(feed)), reviews))
    sample = random.Random(0).sample(usual, min(reviews, max(peer_reviews, 1000)))
    large = f"{reviews:,} usual"
    workloads = {
        "1 usual": [sorted(sample, key=lambda review: review.text_chars)[len(sample) // 2]],
        "100 usual": sample[:100],
        "1,000 short": [
            replace(r, title=None, text=(r.text or "")[:SHORT_CHARS]) for r in sample[:1000]
        ],
        "10 very long": [_long(sample[start::10]) for start in range(10)],
        large: usual,
    }
    os.environ["INSIGHTNET_DEVICE"] = "cpu"  # As the peers. `insightnet bench` measures a GPU.
    os.environ["INSIGHTNET_LANGUAGES"] = "en"  # The peers read no other.
    net = InsightNet(device="cpu", languages="en")
    click.echo(f"{net.model_id} on {usable_cores()} {platform.machine()} cores\n")
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        folder, rates = Path(name), {}
        _row("InsightNet", *workloads, heading=True)
        if "interfaces" in only:
            _timed_row("Python", workloads, lambda some: _seconds(partial(net.analyze, some)))
            rates["analyze"] = _timed_row("`analyze`", workloads, partial(_analyze, folder))
        if "stream" in only:
            with running_stream(folder) as stream:
                stream.seconds_for(sample[:500])
                rates["stream"] = _timed_row("Stream", workloads, stream.seconds_for)
                _stream_figures(stream, usual, rates, memory_rounds)
        if "interfaces" in only:
            click.echo(f"\n`--help`: {median(_command('--help') for _ in range(5)):.2f} s")
            _batch_independence(net, sample[:1000])
        if "peers" in only:
            _compare(net, sample[:peer_reviews], workloads, folder)


def _long(reviews: Iterable[Review]) -> Review:
    text = "\n".join(review.text or "" for review in islice(cycle(reviews), 1000))
    return Review(review_id="long", product_id="long", text=text[:LONG_CHARS])


def _timed_row(name: str, workloads: Workloads, time_it: Callable[[list[Review]], float]) -> float:
    """Returns the rate of the last workload. Small ones get the median of several runs."""
    seconds = [
        median(time_it(some) for _ in range({1: 7, 100: 3}.get(len(some), 1)))
        for some in workloads.values()
    ]
    _row(name, *map(_cell, workloads.values(), seconds))
    return len([*workloads.values()][-1]) / seconds[-1]


def _stream_figures(
    stream: Stream, usual: list[Review], rates: dict[str, float], memory_rounds: int
) -> None:
    if "analyze" in rates:
        click.echo(f"\nThe stream reaches {rates['stream'] / rates['analyze']:.0%} of `analyze`.")
    half = rates["stream"] / 2
    p50, p99 = stream.latencies_ms(random.Random(1).choices(usual, k=round(20 * half)), half)
    click.echo(f"Latency at {half:.0f} a second: p50 {p50:.0f} ms, p99 {p99:.0f} ms.")
    for done in range(1, memory_rounds + 1):
        click.echo(f"Worker after {done * len(usual):,} reviews: {stream.worker.megabytes:.0f} MB.")
        if done < memory_rounds:
            stream.seconds_for(usual)


def _batch_independence(net: InsightNet, reviews: list[Review]) -> None:
    same = sum(
        [(i.l3, i.polarity) for i in together.insights]
        == [(i.l3, i.polarity) for i in net.analyze(review)[0].insights]
        for review, together in zip(reviews, net.analyze(reviews), strict=True)
    )
    click.echo(f"Same topics and polarities alone as in a batch: {same:,} of {len(reviews):,}.")


def _compare(net: InsightNet, sample: list[Review], workloads: Workloads, folder: Path) -> None:
    """Slower peers get the start of the sample, and are set against InsightNet on just those."""
    one, _, short, long, _ = workloads.values()
    shapes = {"1 usual": one, "Short": short[:400], "Very long": long[:4]}
    contests: list[tuple[str, Prompting, int]] = [
        ("CTranslate2", "combined", 1),
        ("CTranslate2", "2N+1", 4),
        ("Optimum", "combined", 8),
        ("PyTorch", "combined", 8),
    ]
    _row("Peer", "Setting", *shapes, "Usual", "Python's lead", "`analyze`'s lead", heading=True)
    for peer, prompting, fraction in contests:
        measure = partial(peers.seconds_for, peer, folder=folder)
        usual = sample[: len(sample) // fraction]
        trial = [peer_jobs(net, usual[: len(usual) // 2], prompting)]
        best = min(peers.SETTINGS[peer], key=lambda setting: measure(setting, workloads=trial))
        given = [*(some[: max(1, len(some) // fraction)] for some in shapes.values()), usual]
        seconds = measure(best, workloads=[peer_jobs(net, some, prompting) for some in given])
        ours = _seconds(partial(net.analyze, usual)), _analyze(folder, usual)
        cells = map(_cell, given, seconds)
        _row(f"{peer}, {prompting}", str(best), *cells, *(f"{seconds[-1] / s:.1f}x" for s in ours))


def _analyze(folder: Path, reviews: list[Review]) -> float:
    (file := folder / "reviews.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(reviews))
    return _command("analyze", str(file), "--out", str(folder / "events.jsonl"))


def _command(*arguments: str) -> float:
    command = [sys.executable, "-m", "insightnet", *arguments]
    return _seconds(partial(subprocess.run, command, check=True, capture_output=True))


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _cell(reviews: list[Review], seconds: float) -> str:
    rate = len(reviews) / seconds
    is_single = len(reviews) == 1 and reviews[0].text_chars < LONG_CHARS
    return f"{1000 * seconds:,.0f} ms" if is_single else f"{rate:,.{int(rate < 30)}f}/s"


def _row(*cells: str, heading: bool = False) -> None:
    click.echo(f"| {' | '.join(cells)} |" + heading * f"\n|{'---|' * len(cells)}")


if __name__ == "__main__":
    main()
