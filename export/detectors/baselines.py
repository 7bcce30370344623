"""The papers' simple detectors: keywords chosen by t-test, and a linear model on TF-IDF."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from export.detectors.examples import Example
from export.detectors.report import Scores
from insightnet.detectors.stored import Lexicon
from insightnet.detectors.texts import terms

KEYWORD_COUNTS = (1, 2, 3, 5, 10, 15, 20, 50)
MAX_TERMS = 100_000
_REGULARISATION = 10
_DIGITS = 4


def choose_keywords(train: Sequence[Example], dev: Sequence[Example]) -> list[str]:
    """The terms whose counts Welch's t-test finds most raised in the positive class.

    A text with any of them is a yes. There are as many as give the best F1 on `dev`.
    """
    vectorizer = CountVectorizer(analyzer=terms)
    counts = vectorizer.fit_transform(example.text for example in train)
    labels = np.array([example.label for example in train])
    means, variances = [], []
    for of_class in (counts[labels], counts[~labels]):
        mean, square = (np.ravel(c.mean(axis=0)) for c in (of_class, of_class.power(2)))
        means.append(mean)
        variances.append((square - mean**2) / max(of_class.shape[0] - 1, 1))
    t = (means[0] - means[1]) / np.sqrt(variances[0] + variances[1] + 1e-12)
    ranked: list[str] = vectorizer.get_feature_names_out()[np.argsort(-t, kind="stable")].tolist()

    def f1(keywords: list[str]) -> float:
        return Scores.of(dev, [has_keyword(keywords, example.text) for example in dev]).f1

    return max((ranked[:count] for count in KEYWORD_COUNTS), key=f1)


def has_keyword(keywords: Sequence[str], text: str) -> bool:
    return not set(terms(text)).isdisjoint(keywords)


def fit_lexicon(train: Sequence[Example]) -> Lexicon:
    vectorizer = TfidfVectorizer(
        analyzer=terms, sublinear_tf=True, min_df=2, max_features=MAX_TERMS
    )
    vectors = vectorizer.fit_transform(example.text for example in train)
    model = LogisticRegression(C=_REGULARISATION, solver="liblinear", random_state=0)
    model.fit(vectors, [example.label for example in train])
    numbers = np.column_stack([vectorizer.idf_, model.coef_[0]]).round(_DIGITS).tolist()
    names = vectorizer.get_feature_names_out().tolist()
    return Lexicon(float(model.intercept_[0]), dict(zip(names, map(tuple, numbers), strict=True)))
