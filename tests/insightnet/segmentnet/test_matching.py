import numpy as np
import pytest

from insightnet.segmentnet.matching import Signals, match, measure


@pytest.mark.parametrize(
    ("top_keywords", "name", "all_keywords", "topic"),
    [
        ([0.85, 0, 0], [0, 0.9, 0], [0, 0.7, 0], 0),  # A high signal, keywords first.
        ([0.7, 0, 0], [0, 0.9, 0], [0.7, 0, 0], 1),
        ([0.4, 0, 0], [0.3, 0, 0], [0, 0.7, 0], 0),  # Any two that agree.
        ([0.4, 0, 0], [0, 0.7, 0], [0.3, 0, 0], 0),
        ([0.7, 0, 0], [0, 0.4, 0], [0, 0.3, 0], 1),
        ([0.3, 0, 0], [0.2, 0, 0], [0.2, 0, 0], None),  # But too weakly.
        ([0.6, 0.5, 0], [0, 0.6, 0], [0, 0.5, 0.6], 1),  # The best average.
        ([0.6, 0.4, 0], [0, 0.6, 0], [0, 0.4, 0.6], None),
    ],
)
def test_the_rules_of_algorithm_3(top_keywords, name, all_keywords, topic):
    found = match(Signals(*map(np.array, (top_keywords, name, all_keywords))))
    assert (found and found.topic) == topic


def test_signals_are_the_top_five_the_name_and_the_mean():
    keywords = [np.array([[x] for x in (1, 1, 1, 1, 0.5, 0.3)]), np.array([[0.2]])]
    signals = measure(np.array([[1.0]]), np.array([[0.1], [0.4]]), keywords)
    assert np.allclose(signals, [[[0.9, 0.2]], [[0.1, 0.4]], [[0.8, 0.2]]])
