"""Scores findings against labels, one language at a time."""

from collections import defaultdict
from collections.abc import Sequence

from insightnet.events import Findings
from insightnet.labelled import LabelledReview
from insightnet.languages.codes import ENGLISH
from insightnet.scoring import Scores, score
from insightnet.taxonomy import Taxonomy


def scores_by_language(
    labelled: Sequence[LabelledReview], findings: Sequence[Findings], taxonomy: Taxonomy
) -> dict[str, Scores]:
    indexes = defaultdict(list)
    for index, found in enumerate(findings):
        indexes[found.detected_language or ENGLISH].append(index)
    return {
        language: score([labelled[i] for i in its], [findings[i] for i in its], taxonomy)
        for language, its in sorted(indexes.items())
    }
