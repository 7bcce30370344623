"""Chooses where a bundle runs, and in which precision."""

import logging
from typing import Literal, NamedTuple

import numpy as np
import onnxruntime

from insightnet.errors import InsightNetError
from insightnet.model.bundle import GRAPHS, Bundle, Precision, Thresholds
from insightnet.model.cpu import CpuNetwork
from insightnet.model.engine import Engine, Texts
from insightnet.model.gpu import GpuNetwork
from insightnet.model.network import Network
from insightnet.model.sessions import CPU, CUDA, check_one_runtime

log = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "cuda"]

MAX_DISAGREEMENT = 0.03
"""The mean gap in probability from the CPU's answers in fp32, past which a precision isn't used."""
_PARITY_REVIEWS: list[Texts] = [
    {"text": "Very comfortable, but the zipper broke in a week."},
    {"title": "Lovely!!!", "text": "The staff were kind and the food was delicious. Too noisy."},
    {"text": "It crashes on launch since the update, and support never answers. " * 12},
    {"pros": "light, cheap", "cons": "battery life"},
]


class Placement(NamedTuple):
    network: Network
    device: Literal["cpu", "cuda"]
    precision: Precision


def place_network(bundle: Bundle, device: Device) -> Placement:
    """Only `auto` may end on the CPU when CUDA fails."""
    if device not in ("auto", "cpu", "cuda"):
        raise InsightNetError(f"the device is auto, cpu or cuda, and not {device!r}")
    if not bundle.manifest.sha256.keys() >= set(GRAPHS):
        raise InsightNetError(
            f"{bundle.folder} is a training checkpoint: make a serving bundle of it with "
            "`insightnet export`"
        )
    check_one_runtime()
    if device == "cuda" or (device == "auto" and CUDA in onnxruntime.get_available_providers()):
        try:
            return fastest_sound_precision(bundle, CUDA)
        except InsightNetError as error:
            if device == "cuda":
                raise
            log.warning("running on the CPU: %s", error)
    return Placement(CpuNetwork(bundle), "cpu", "int8")


def fastest_sound_precision(bundle: Bundle, provider: str) -> Placement:
    """fp16 if this device's answers in it agree with the CPU's, and else fp32 on the same test."""
    expected = _probabilities(bundle, GpuNetwork(bundle, "fp32", CPU))
    precisions: tuple[Precision, ...] = ("fp16", "fp32")
    for precision in precisions:
        network = GpuNetwork(bundle, precision, provider)
        try:
            found = _probabilities(bundle, network)
        except Exception as error:
            # Some libraries load on the first run. Its errors share no class.
            cause = str(error)
            continue
        gaps = [abs(found[key] - expected[key]) for key in expected.keys() & found.keys()]
        # An overflow gives NaN, which passes no comparison, or leaves answers out.
        if len(gaps) >= 0.8 * len(expected) and np.mean(gaps) <= MAX_DISAGREEMENT:
            return Placement(network, "cuda", precision)
        cause = "its answers differ from the CPU's"
    raise InsightNetError(f"CUDA can't be used: {cause}")


def _probabilities(bundle: Bundle, network: Network) -> dict[object, float]:
    """Each answer's confidence and best pointer, with thresholds too low to turn any away."""
    loose = Thresholds(candidate=0.001, insight=0, new_topic=0)
    readings = Engine(bundle, network).read(_PARITY_REVIEWS, loose)
    found: dict[object, float] = {}
    for index, window in enumerate(window for reading in readings for window in reading.windows):
        found[index] = float(np.max(window.traits))
        for answer in window.answers:
            found[index, answer.candidate, answer.polarity] = answer.confidence
            found[index, answer.candidate, answer.polarity, "best"] = max(answer.pointing)
    return found
