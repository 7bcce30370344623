"""Scores a bundle on two Vietnamese sets that people labelled, and that it was never trained on."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from insightnet import InsightNet
from insightnet.events import Findings
from insightnet.languages.syllables import without_diacritics
from insightnet.scoring import Share, Tally

ASPECTS = {
    "BATTERY": "battery life, charging",
    "CAMERA": "camera quality",
    "DESIGN": "appearance, color, build quality, material quality, sturdiness, surface finish, "
    "size, too small, too large, thickness, weight, portability",
    "FEATURES": "features, controls, touch response, sound quality, bass, volume, call quality, "
    "bluetooth, wireless signal, compatibility, ports, voice assistant, app usability, updates, "
    "ads, notifications",
    "PERFORMANCE": "speed, power, overheating, reliability, stopped working, crashes and bugs",
    "PRICE": "price, value for money, discounts",
    "SCREEN": "display quality, brightness",
    "SER&ACC": "customer support, support response, warranty, return process, refund, "
    "replacement, delivery speed, delivery handling, packaging, accessories, missing parts, cord",
    "STORAGE": "capacity",
}
"""Our topics for each aspect of ViSD4SA. Its GENERAL aspect and neutral labels are left out."""
_ASPECT_OF = {topic: aspect for aspect, topics in ASPECTS.items() for topic in topics.split(", ")}

Find = Callable[[Sequence[str]], list[Findings]]
_TYPINGS: dict[str, Callable[[str], str]] = {
    "as written": str,
    "without diacritics": without_diacritics,
}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(help=__doc__ + " VIOCD is a split's JSON file, and VISD4SA a split's JSON Lines.")
@click.argument("viocd", type=_FILE)
@click.argument("visd4sa", type=_FILE)
@click.option("--model", type=click.Path(exists=True))
def main(viocd: Path, visd4sa: Path, model: str | None) -> None:
    net = InsightNet(model)

    def find(texts: Sequence[str]) -> list[Findings]:
        """With no tags, so the scores include the errors of detection."""
        return net.engine.find([{"text": text} for text in texts])

    for name, typed in _TYPINGS.items():
        click.echo(f"{name}:")
        for line in (*complaints(viocd, find, typed), *aspects(visd4sa, find, typed)):
            click.echo(f"  {line}")


def complaints(path: Path, find: Find, typed: Callable[[str], str]) -> Iterator[str]:
    rows = json.loads(path.read_bytes()).values()
    yes, no, detected = Tally(), Tally(), Share()
    for row, found in zip(rows, find([typed(row["review"]) for row in rows]), strict=True):
        is_complaint = row["label"] == "complaint"
        yes.add(is_complaint, found.complaint)
        no.add(not is_complaint, not found.complaint)
        detected.add(found.detected_language == "vi")
    yield (
        f"ViOCD: macro-F1 {(yes.f1 + no.f1) / 2:.3f} on {len(rows):,} reviews; "
        f"complaints' precision {yes.precision:.3f} and recall {yes.recall:.3f}; "
        f"{detected.value:.1%} taken for Vietnamese"
    )


def aspects(path: Path, find: Find, typed: Callable[[str], str]) -> Iterator[str]:
    """(aspect, polarity) pairs for each review. Topics that map to no aspect are left out."""
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    micro, by_aspect = Tally(), defaultdict[str, Tally](Tally)
    for row, found in zip(rows, find([typed(row["text"]) for row in rows]), strict=True):
        labels = (label.split("#") for _, _, label in row["labels"])
        labelled = {(a, p.lower()) for a, p in labels if a in ASPECTS and p != "NEUTRAL"}
        given = {(_ASPECT_OF[i.l3], str(i.polarity)) for i in found.insights if i.l3 in _ASPECT_OF}
        for pair in labelled | given:
            for tally in (micro, by_aspect[pair[0]]):
                tally.add(pair in labelled, pair in given)
    yield (
        f"ViSD4SA: micro-F1 {micro.f1:.3f} on {len(rows):,} reviews; precision "
        f"{micro.precision:.3f} and recall {micro.recall:.3f}"
    )
    yield ", ".join(f"{aspect} {tally.f1:.2f}" for aspect, tally in sorted(by_aspect.items()))


if __name__ == "__main__":
    main()
