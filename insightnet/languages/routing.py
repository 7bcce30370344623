"""Sends each review to the model for its language, or says that there is none."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cached_property

from msgspec.structs import replace

from insightnet.detectors.detector import Detector
from insightnet.detectors.serving import apply_detectors
from insightnet.events import Findings
from insightnet.languages.codes import ENGLISH
from insightnet.languages.detection import review_language
from insightnet.languages.encoder import (
    EncoderFiles,
    EncoderUnavailableError,
    MultilingualEncoder,
    fetch_encoder,
)
from insightnet.languages.engine import MultilingualEngine
from insightnet.languages.heads import Description, Heads, has_heads, read_description
from insightnet.model.bundle import Bundle
from insightnet.model.engine import Finder, Texts
from insightnet.segmentnet.engine import Matcher
from insightnet.taxonomy import Taxonomy
from insightnet.timing import StageObserver, timed

log = logging.getLogger(__name__)

MIN_KNOWN_SHARE = 0.5
"""Heads that know less of a bundle's taxonomy would make most topics look unmentioned."""
_NAMED_TOPICS = 5

_Find = Callable[[Sequence[Texts], Sequence[str]], list[Findings]]


class OtherLanguages:
    """Reads nothing from disk or hub until a review needs it. Safe across threads.

    With `matched`, SegmentNet finds that taxonomy's topics, and the heads give only traits.
    """

    def __init__(
        self,
        bundle: Bundle,
        languages: frozenset[str],
        pool: Executor,
        *,
        encoder: str | None = None,
        matched: Taxonomy | None = None,
        observe: StageObserver | None = None,
    ) -> None:
        self._bundle = bundle
        self._languages = languages - {ENGLISH}
        self._pool = pool
        self._encoder = encoder
        self._matched = matched
        self._observe = observe
        self._lock = threading.Lock()
        self._files: EncoderFiles | None = None
        self._failure: str | None = None

    def serves(self, language: str) -> bool:
        with self._lock:
            return language in self._languages and self._description is not None

    def fetch(self) -> None:
        """Its outcome, good or bad, stands until it is called again."""
        with self._lock:
            if self._languages and self._description:
                try:
                    self._files, self._failure = fetch_encoder(self._encoder), None
                except EncoderUnavailableError as error:
                    self._failure = str(error)
                    raise

    def find(self, reviews: Sequence[Texts], languages: Sequence[str]) -> list[Findings]:
        """Each language is one that it `serves`."""
        with self._lock:
            find = self._loaded
        with timed(self._observe, "multilingual"):
            return find(reviews, languages)

    @cached_property
    def _loaded(self) -> _Find:
        assert self._description is not None
        if self._failure:
            raise EncoderUnavailableError(self._failure)
        encoder = MultilingualEncoder(self._files or fetch_encoder(self._encoder), self._pool)
        heads = Heads(self._bundle.folder, self._description)
        engine = MultilingualEngine(encoder.features, heads, self._bundle.taxonomy)
        if self._matched is None:
            return engine.find
        matcher = Matcher(self._matched, encoder.embed)
        return lambda reviews, languages: matcher.decide(
            [found.reading for found in engine.read(reviews, languages)], engine.thresholds
        )

    @cached_property
    def _description(self) -> Description | None:
        """None if the bundle has no heads that are fit to serve."""
        bundle, remedy = self._bundle, "run `insightnet train-languages`"
        if not has_heads(bundle):
            log.warning("%s reads English alone: for other languages, %s", bundle.model_id, remedy)
            return None
        description = read_description(bundle.folder)
        known = set(description.successors(bundle.taxonomy))
        missing = [t.l3 for index, t in enumerate(bundle.taxonomy.topics) if index not in known]
        if self._matched is not None or not missing:
            return description
        is_fit = len(missing) <= (1 - MIN_KNOWN_SHARE) * len(bundle.taxonomy)
        log.warning(
            "the language heads of %s lack %d of its topics (%s), so %s: %s",
            bundle.model_id,
            len(missing),
            ", ".join(missing[:_NAMED_TOPICS]),
            "those are found in English alone" if is_fit else "other languages are left unread",
            remedy,
        )
        return description if is_fit else None


class Router:
    """An engine for reviews in any language."""

    def __init__(
        self,
        english: Finder,
        others: OtherLanguages,
        detectors: Sequence[Detector],
        observe: StageObserver | None = None,
    ) -> None:
        self.taxonomy = english.taxonomy
        self.model_id = english.model_id
        self._english = english
        self._others = others
        self._detectors = detectors
        self._observe = observe

    def find(
        self, reviews: Sequence[Texts], declared: Sequence[str | None] | None = None
    ) -> list[Findings]:
        """`declared` has each review's language tag as it was written, or None to detect it.

        A text with no words, such as emoji, has no language, and the English model reads it.
        """
        with timed(self._observe, "language"):
            languages = [
                review_language(fields.values(), tag)
                for fields, tag in zip(reviews, declared or [None] * len(reviews), strict=True)
            ]
        codes = [language or ENGLISH for language in languages]
        english = [index for index, code in enumerate(codes) if code == ENGLISH]
        served = {code for code in set(codes) - {ENGLISH} if self._others.serves(code)}
        findings: dict[int, Findings] = {}
        # These go first: if the encoder is missing, no work is wasted.
        if others := [index for index, code in enumerate(codes) if code in served]:
            found = self._others.find([reviews[i] for i in others], [codes[i] for i in others])
            findings.update(zip(others, found, strict=True))
        findings.update(
            zip(english, self._english.find([reviews[i] for i in english]), strict=True)
        )
        routed = [
            replace(findings.get(index) or _unread(), detected_language=language)
            for index, language in enumerate(languages)
        ]
        return apply_detectors(self._detectors, reviews, routed)


def _unread() -> Findings:
    return Findings(
        insights=[], segments=[], complaint=False, suggestions=[], unsupported_language=True
    )
