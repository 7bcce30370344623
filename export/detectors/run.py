"""From examples to a bundle that serves a detector, and its scores beside the baselines'."""

import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from export.detectors.baselines import choose_keywords, fit_lexicon, has_keyword
from export.detectors.examples import Example
from export.detectors.report import Result, Scores, served_answers
from export.detectors.splits import Splits, identity
from export.staging import staged_bundle
from insightnet.api import InsightNet
from insightnet.cores import usable_cores
from insightnet.detectors.detector import Detector, lexicon_log_odds
from insightnet.detectors.stored import Blend, Description, Files, detector_files
from insightnet.detectors.texts import Kind, cleaned, sentences
from insightnet.errors import InsightNetError
from insightnet.languages.codes import ENGLISH
from insightnet.model.bundle import PROBE, Bundle, seal_bundle
from insightnet.reading.rows import Note

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Recipe:
    kind: Kind
    language: str
    encoder: str | None
    epochs: int
    learning_rate: float
    seed: int


def choose_encoder(given: str | None, language: str) -> str | None:
    if given is None:
        return ENGLISH_ENCODER if language == ENGLISH else MULTILINGUAL_ENCODER
    return None if given.lower() == "none" else given


def train_detector(
    splits: Splits, recipe: Recipe, base: Bundle, out: Path, note: Note
) -> list[Result]:
    """Writes `out`, a copy of `base` with the detector. A failure leaves an old `out` whole."""
    if not (base.folder / PROBE).exists():
        raise InsightNetError(f"{base.folder} is a checkpoint: `insightnet export` it first")
    checkpoints = Path(f"{out.resolve()}.checkpoints")
    with staged_bundle(out) as staging:
        train = _readings(splits.train, recipe)
        keywords = choose_keywords(train, _readings(splits.dev, recipe))
        note(f"keywords by t-test: {', '.join(keywords)}")
        description = Description(
            kind=recipe.kind,
            language=recipe.language,
            encoder=recipe.encoder and Path(recipe.encoder).resolve().name,
            lexicon=fit_lexicon(train),
        )
        files = detector_files(staging, recipe.kind, recipe.language)
        for name in base.manifest.sha256.keys() - {file.name for file in files}:
            shutil.copyfile(base.folder / name, staging / name)
        if recipe.encoder:
            _write_encoder(recipe.encoder, train, recipe, files, checkpoints)
        note("calibrating, and scoring through the bundle")
        description = replace(description, blend=_fit_blend(description, staging, splits))
        files.description.write_bytes(msgspec.json.encode(description))
        generation = max(int(time.time()), base.manifest.generation + 1)
        bundle = seal_bundle(staging, replace(base.manifest, generation=generation))
        results = list(_compare(splits, recipe, description, keywords, base, bundle))
    shutil.rmtree(checkpoints, ignore_errors=True)
    return results


def _write_encoder(
    encoder: str, train: list[Example], recipe: Recipe, files: Files, checkpoints: Path
) -> None:
    """A detector with no encoder needs no torch."""
    from export.detectors.finetuning import BATCH_TOKENS, fine_tune, load_tokenizer
    from export.detectors.graph import write_graph
    from export.training.batches import Schedule

    tokenizer = load_tokenizer(encoder)
    rows = [tokenizer.encode(example.text).ids for example in train]
    schedule = Schedule(recipe.epochs, recipe.learning_rate, BATCH_TOKENS, recipe.seed)
    checkpoints.mkdir(exist_ok=True)
    model = fine_tune(encoder, rows, [example.label for example in train], schedule, checkpoints)
    write_graph(model, files.graph)
    tokenizer.save(str(files.tokenizer), pretty=False)


def _fit_blend(description: Description, folder: Path, splits: Splits) -> Blend:
    """Logistic regression on the dev texts, weighted to the training file's share of each class.

    A dev file is often balanced on purpose, and would make a rare class seem common.
    """
    parts = [[example.text] for example in splits.dev]
    if description.kind == "suggestion":
        parts = [
            [s.reading for s in sentences({"text": text}, description.language)] or [text]
            for [text] in parts
        ]
    with ThreadPoolExecutor(usable_cores()) as pool:
        detector = Detector(description, folder, pool)
        signals = iter(detector.signals([text for its in parts for text in its]))
    likeliest = [max(islice(signals, len(its)), key=sum) for its in parts]
    labels = np.array([example.label for example in splits.dev])
    share, dev_share = np.mean([example.label for example in splits.train]), labels.mean()
    weights = np.where(labels, share / dev_share, (1 - share) / (1 - dev_share))
    model = LogisticRegression().fit(likeliest, labels, sample_weight=weights)
    lexicon, encoder = model.coef_[0].tolist()
    return Blend(lexicon, encoder, float(model.intercept_[0]))


def _compare(
    splits: Splits,
    recipe: Recipe,
    description: Description,
    keywords: list[str],
    base: Bundle,
    bundle: Bundle,
) -> Iterator[Result]:
    """The test is also scored without the texts that training has seen, if it has any."""
    examples = [*splits.dev, *splits.test]
    texts = [example.text for example in _readings(examples, recipe)]
    answers = {
        "keywords": [has_keyword(keywords, text) for text in texts],
        "TF-IDF": [lexicon_log_odds(description.lexicon, text) >= 0 for text in texts],
    }
    for system, served in (("base bundle", base), ("detector", bundle)):
        answers[system] = served_answers(
            InsightNet(served.folder), examples, recipe.kind, recipe.language
        )
    seen = set(map(identity, splits.train))
    test = range(len(splits.dev), len(examples))
    unseen = [index for index in test if identity(examples[index]) not in seen]
    chosen = {"dev": range(len(splits.dev)), "test": test, "test, unseen": unseen}
    if len(unseen) == len(test):
        del chosen["test, unseen"]
    for split, indexes in chosen.items():
        for system, given in answers.items() if indexes else ():
            scores = Scores.of([examples[i] for i in indexes], [given[i] for i in indexes])
            yield Result(split, system, scores)


def _readings(examples: Sequence[Example], recipe: Recipe) -> list[Example]:
    return [Example(cleaned(text, recipe.language), label) for text, label in examples]
