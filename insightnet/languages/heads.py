"""The heads on the multilingual encoder, as a bundle stores them: graph, words and description."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from insightnet.errors import InsightNetError
from insightnet.languages.inputs import FIELD_KINDS, HeadsInput, padded, term_places
from insightnet.languages.lexicon import Blend, Evidence, Lexicon, Logits, evidence
from insightnet.model.bundle import Bundle, Thresholds
from insightnet.model.network import Trait
from insightnet.model.phases import sigmoid
from insightnet.model.sessions import cpu_session
from insightnet.model.windows import Floats
from insightnet.segmentation import Segment
from insightnet.taxonomy import Taxonomy

FORMAT_VERSION = 1
HEADS_GRAPH = "addon.languages.onnx"
HEADS_DESCRIPTION = "addon.languages.json"
HEADS_WORDS = "addon.languages.words.json"


class TopicName(msgspec.Struct, frozen=True, omit_defaults=True):
    l3: str
    id: str = ""


class Description(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    thresholds: Thresholds
    topics: list[TopicName]
    """As they were named in training, in the order of the graph's outputs."""
    blend: Blend = Blend()

    def successors(self, taxonomy: Taxonomy) -> list[int | None]:
        """For each topic of the heads, its place in a taxonomy that may since have changed."""
        return [taxonomy.successor(topic.l3, topic.id) for topic in self.topics]


class Words(msgspec.Struct, frozen=True):
    """Apart from the description, because it is large and only reading a review needs it."""

    terms: list[str]
    """Those that the graph has weights for."""
    lexicons: dict[str, Lexicon]

    @property
    def vocabulary(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms, 1)}


class _Versioned(msgspec.Struct):
    format_version: int


class Chances(NamedTuple):
    """Probabilities, with a first axis of segments."""

    topics: Floats
    polarities: Floats
    """[segment, topic, polarity], given that the segment is about the topic."""
    traits: Floats


def has_heads(bundle: Bundle) -> bool:
    return bundle.manifest.sha256.keys() >= {HEADS_GRAPH, HEADS_DESCRIPTION, HEADS_WORDS}


def read_description(folder: Path) -> Description:
    raw = (path := folder / HEADS_DESCRIPTION).read_bytes()
    try:
        version = msgspec.json.decode(raw, type=_Versioned).format_version
        if version != FORMAT_VERSION:
            raise InsightNetError(
                f"{path} has format {version}, and this InsightNet reads format {FORMAT_VERSION}: "
                "run `insightnet train-languages` again"
            )
        return msgspec.json.decode(raw, type=Description)
    except msgspec.DecodeError as error:
        raise InsightNetError(f"{path} doesn't describe language heads: {error}") from error


def read_words(folder: Path) -> Words:
    return msgspec.json.decode((folder / HEADS_WORDS).read_bytes(), type=Words)


class Heads:
    """Reads one window at a time: float kernels round by the shape of a batch, so there is none.

    Safe across threads.
    """

    def __init__(self, folder: Path, description: Description) -> None:
        self.description = description
        self._session = cpu_session(folder / HEADS_GRAPH)
        words = read_words(folder)
        self._vocabulary = words.vocabulary
        self._lexicons = words.lexicons
        self.cued = {
            language: sorted({topic for cues in lexicon.cues.values() for topic, _, _ in cues})
            for language, lexicon in words.lexicons.items()
        }
        """The topics that each lexicon knows. Of the rest, its silence says nothing."""

    def chances(self, segments: Sequence[Segment], features: Floats, language: str) -> Chances:
        logits = self._run(segments, features, language)
        topics, polarities, traits = logits.topics, np.exp(logits.polarities), logits.traits
        if lexicon := self._lexicons.get(language):
            blend, cued = self.description.blend, self.cued[language]
            found = evidence(lexicon, [segment.reading for segment in segments], logits)
            topics[:, cued] = (found.topics[:, cued] * blend.topics).sum(axis=2)
            praised = sigmoid((found.praise[:, cued] * blend.praise).sum(axis=2))
            signed = polarities[:, cued, :2].sum(axis=2, keepdims=True)
            polarities[:, cued, :2] = signed * np.stack([praised, 1 - praised], axis=2)
            if lexicon.complaints:
                traits[:, Trait.COMPLAINT] = (found.complaint * blend.complaint).sum(axis=1)
        return Chances(sigmoid(topics), polarities, sigmoid(traits))

    def evidence(self, segments: Sequence[Segment], features: Floats, language: str) -> Evidence:
        """What `chances` blends, for a language that is in `cued`."""
        logits = self._run(segments, features, language)
        return evidence(self._lexicons[language], [s.reading for s in segments], logits)

    def _run(self, segments: Sequence[Segment], features: Floats, language: str) -> Logits:
        given = HeadsInput(
            features,
            np.array([FIELD_KINDS[segment.field] for segment in segments], np.int64),
            padded([term_places(s.reading, language, self._vocabulary) for s in segments]),
            np.zeros(len(segments), np.int64),
        )
        return Logits(*self._session.run(None, given._asdict()))
