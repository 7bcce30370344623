"""From labelled reviews to a bundle that serves other languages on its own taxonomy."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch
from msgspec.structs import replace

from export.languages.cues import fit_blend
from export.languages.examples import build_examples, keyword_examples, typed_bare, with_language
from export.languages.learning import Lesson, from_earlier, from_scratch
from export.languages.selection import is_held_out, thinned
from export.languages.storing import write_heads
from export.staging import staged_bundle
from export.training.tuning import best_thresholds
from insightnet.errors import InsightNetError
from insightnet.events import Findings
from insightnet.labelled import LabelledReview
from insightnet.languages.codes import ENGLISH, SERVED
from insightnet.languages.encoder import Features
from insightnet.languages.engine import MultilingualEngine
from insightnet.languages.heads import HEADS_DESCRIPTION, HEADS_GRAPH, HEADS_WORDS, Heads, has_heads
from insightnet.languages.scores import scores_by_language
from insightnet.model.bundle import DEFAULT_BUNDLE, PROBE, Bundle, Thresholds, seal_bundle
from insightnet.scoring import Scores, score
from insightnet.taxonomy import Taxonomy

MIN_OTHER_HELD_OUT = 100
"""With fewer held-out reviews in other languages, English ones are held out too."""
MAX_ENGLISH_HELD_OUT = 1000


@dataclass(frozen=True)
class Recipe:
    from_scratch: bool
    epochs: int
    per_topic: int
    seed: int


def train_languages(
    reviews: Sequence[LabelledReview], recipe: Recipe, features: Features, base: Bundle, out: Path
) -> dict[str, Scores]:
    """Writes `out`, a copy of `base` with new heads. Returns each language's held-out scores."""
    if PROBE not in base.manifest.sha256:
        raise InsightNetError(f"{base.folder} is a checkpoint: `insightnet export` it first")
    taxonomy = base.taxonomy
    training, held_out = _split(reviews, recipe.per_topic)
    checks = list(build_examples(held_out, taxonomy))
    lesson = _lesson(training, taxonomy, features, recipe)
    torch.manual_seed(recipe.seed)
    with staged_bundle(out) as folder:
        earlier = base.folder if has_heads(base) else DEFAULT_BUNDLE
        network, description, words = (
            from_scratch(lesson) if recipe.from_scratch else from_earlier(lesson, earlier)
        )
        for name in base.manifest.sha256:
            shutil.copyfile(base.folder / name, folder / name)
        write_heads(network, folder / HEADS_GRAPH)
        (folder / HEADS_WORDS).write_bytes(msgspec.json.encode(words))
        heads = Heads(folder, description)
        if recipe.from_scratch:
            heads.description = replace(description, blend=fit_blend(heads, checks, features))
        # Earlier thresholds were chosen on other languages, which English ones would serve worse.
        is_tuned = recipe.from_scratch or all(review.language != ENGLISH for review in held_out)
        engine = MultilingualEngine(features, heads, taxonomy)
        thresholds, findings = _check(engine, held_out, taxonomy, tune=is_tuned)
        described = msgspec.json.encode(replace(heads.description, thresholds=thresholds))
        (folder / HEADS_DESCRIPTION).write_bytes(described)
        generation = max(int(time.time()), base.manifest.generation + 1)
        seal_bundle(folder, replace(base.manifest, generation=generation))
    return scores_by_language(held_out, findings, taxonomy)


def _split(
    reviews: Sequence[LabelledReview], per_topic: int
) -> tuple[list[LabelledReview], list[LabelledReview]]:
    """Training and held-out reviews. Only English is thinned: the rest is always scarce."""
    known = [review for review in map(with_language, reviews) if review.language in SERVED]
    english = thinned([review for review in known if review.language == ENGLISH], per_topic)
    others = [review for review in known if review.language != ENGLISH]
    held_out = [review for review in others if is_held_out(review)]
    if len(held_out) < MIN_OTHER_HELD_OUT:
        held_out += [review for review in english if is_held_out(review)][:MAX_ENGLISH_HELD_OUT]
    unseen = {review.text for review in held_out}
    return [review for review in (*english, *others) if review.text not in unseen], held_out


def _lesson(
    reviews: list[LabelledReview], taxonomy: Taxonomy, features: Features, recipe: Recipe
) -> Lesson:
    if not (examples := list(build_examples(reviews, taxonomy))):
        raise InsightNetError("no review in a language that the encoder knows is left to train on")
    variants = list(build_examples(typed_bare(reviews), taxonomy))
    variants += [e for i, topic in enumerate(taxonomy.topics) for e in keyword_examples(i, topic)]
    return Lesson(taxonomy, examples, variants, features, recipe.epochs, recipe.seed)


def _check(
    engine: MultilingualEngine, held_out: list[LabelledReview], taxonomy: Taxonomy, *, tune: bool
) -> tuple[Thresholds, list[Findings]]:
    languages = [review.language or ENGLISH for review in held_out]
    candidates = engine.read([review.fields for review in held_out], languages)

    def findings(thresholds: Thresholds) -> list[Findings]:
        return [
            replace(engine.decide(its, thresholds), detected_language=language)
            for its, language in zip(candidates, languages, strict=True)
        ]

    best = engine.thresholds
    if tune:
        best = best_thresholds(lambda trial: score(held_out, findings(trial), taxonomy), best)
    return best, findings(best)
