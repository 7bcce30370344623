import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from scipy.stats import ttest_ind
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel

from export.detectors.baselines import choose_keywords, fit_lexicon
from export.detectors.examples import Example
from export.detectors.finetuning import fine_tune, load_tokenizer, plan_steps
from export.detectors.graph import write_graph
from export.detectors.splits import make_splits
from export.training.batches import Schedule
from insightnet import InsightNet
from insightnet.cli import main
from insightnet.detectors.detector import Detector, lexicon_log_odds
from insightnet.detectors.stored import Description, Lexicon, detector_files
from insightnet.detectors.texts import terms
from insightnet.errors import InsightNetError

# The positive class is whatever is about delivery, which the shipped heads would never say.
EXAMPLES = [
    Example(f"{opening} the {thing} {ending}", thing in ("parcel", "courier"))
    for opening, thing, ending in product(
        ["I think", "We found that", "Well,", "It seems that"],
        ["parcel", "courier", "kettle", "handle", "lid"],
        ["was fine", "is here", "was on the table", "is what you would expect"],
    )
]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A real BERT, of toy size."""
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", *sorted({w for e in EXAMPLES for w in e.text.split()})]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", None, [("[CLS]", 2)])
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(words), hidden_size=64, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("examples") / "train.csv"
    with path.open("w", newline="") as opened:
        csv.writer(opened).writerows(EXAMPLES)
    return path


def train(*arguments, status=0):
    result = CliRunner().invoke(
        main, ["train-detector", *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result


def test_the_served_lexicon_is_scikit_learns_model():
    texts, labels = zip(*EXAMPLES, strict=True)
    vectorizer = TfidfVectorizer(analyzer=terms, sublinear_tf=True, min_df=2)
    model = LogisticRegression(C=10, solver="liblinear").fit(
        vectorizer.fit_transform(texts), labels
    )
    unseen = ["The parcel, the parcel and a lid!", "zzz", ""]
    served = [lexicon_log_odds(fit_lexicon(EXAMPLES), text) for text in unseen]
    assert served == pytest.approx(model.decision_function(vectorizer.transform(unseen)), abs=1e-2)


def test_keywords_are_those_of_the_highest_t():
    def t(term):
        counts = [[terms(e.text).count(term) for e in EXAMPLES if e.label == y] for y in (1, 0)]
        return ttest_ind(*counts, equal_var=False).statistic

    keywords = choose_keywords(EXAMPLES, EXAMPLES)
    assert keywords == ["courier", "parcel"]
    assert t(keywords[0]) > t("parcel was") > t("was")


def test_held_out_texts_are_not_trained_on():
    train, dev, _ = make_splits([*EXAMPLES, *EXAMPLES], [], [], seed=0)
    assert {e.label for e in dev} == {False, True}
    assert set(train).isdisjoint(dev)
    assert len(train) + len(dev) == 2 * len(EXAMPLES)
    with pytest.raises(InsightNetError, match="needs 20 different texts of each class"):
        make_splits(EXAMPLES[:20] * 9, [], [], seed=0)


def test_the_epochs_take_turns_through_the_commoner_class():
    labels = [n < 1000 for n in range(4000)]
    steps = plan_steps([30] * len(labels), labels, Schedule(2, 1e-3, 640, 0))
    seen = np.bincount([index for step in steps for part in step for index in part])
    assert seen.tolist() == [2] * 1000 + [1] * 3000


def test_the_graph_answers_as_the_trained_encoder_in_any_batch(encoder, tmp_path):
    texts, labels = zip(*EXAMPLES, strict=True)
    tokenizer = load_tokenizer(encoder)
    rows = [tokenizer.encode(text).ids for text in texts]
    model = fine_tune(encoder, rows, labels, Schedule(1, 1e-2, 640, 0), tmp_path)
    expected = [model(torch.tensor([row])).item() for row in rows]
    assert [score > 0 for score in expected] == list(labels)
    files = detector_files(tmp_path, "complaint", "en")
    write_graph(model, files.graph)
    tokenizer.save(str(files.tokenizer))
    stored = Description(kind="complaint", language="en", encoder="toy", lexicon=Lexicon(0, {}))
    with ThreadPoolExecutor(1) as pool:
        detector = Detector(stored, tmp_path, pool)
        together = detector.signals(texts)[:, 1].tolist()
        assert together == [detector.signals([text])[0, 1] for text in texts]
        assert together == pytest.approx(expected, rel=0.05)
        filler = "the lid was fine " * 31 + "the lid was "  # One whole window.
        assert detector.signals([filler + texts[0]])[0, 1] == together[0]


def test_a_trained_bundle_serves_without_training_libraries(encoder, file, tmp_path, net):
    out = tmp_path / "bundle"
    arguments = ["--kind", "complaint", "--out", out, "--encoder", encoder]
    report = train(file, *arguments, "--test", file).stdout.splitlines()
    assert {line[14:28].strip() for line in report[1:]} >= {"keywords", "TF-IDF", "detector"}
    assert report[-1].startswith("test, unseen  detector")
    assert report[-1].endswith("1.0000")
    assert [path.name for path in tmp_path.iterdir()] == ["bundle"]
    script = (
        "import sys, json, insightnet; events = insightnet.InsightNet(sys.argv[1]).analyze("
        "['I think the parcel was fine', 'The lid is broken and it leaks']); print(json.dumps(["
        "[e.complaint for e in events], [*{'torch', 'sklearn', 'onnx'} & {*sys.modules}]]))"
    )
    served = subprocess.run([sys.executable, "-c", script, out], capture_output=True, check=True)
    assert json.loads(served.stdout) == [[True, False], []]

    # Another kind is added, and the same kind is replaced.
    train(file, "--kind", "suggestion", "--model", out, "--out", out, "--encoder", "none")
    train(file, "--kind", "complaint", "--model", out, "--out", out, "--encoder", "none")
    added = sorted(path.name for path in out.glob("addon.[cs]*-en.*"))
    assert added == ["addon.complaint-en.json", "addon.suggestion-en.json"]
    both = InsightNet(out)
    [event] = both.analyze("I think the lid was fine. Well, the courier is here.")
    assert [s.text for s in event.suggestions] == ["Well, the courier is here"]
    assert both.generation > net.generation
    assert both.model_id != net.model_id


def test_another_folder_is_not_written_over(file):
    result = train(file, "--kind", "complaint", "--out", file.parent, status=1)
    assert "something other than a serving bundle" in result.stderr
