"""Tells a difference between two shares from chance."""

import math

import numpy as np

from streams.observer.store.columns import Array, Mask

FALSE_DISCOVERY_RATE = 0.05
MIN_REVIEWS = 20
"""With fewer, a share is shown with a warning, and is never called different."""
MIN_MENTIONS = 3
"""A topic with fewer, on both sides together, is not tested."""
_EVIDENCE_AT_P_30 = 1.074


def evidence(hits_a: Array, total_a: Array, hits_b: Array, total_b: Array) -> Array:
    """The G statistic with Yates's correction, for each pair of shares.

    Unlike a z-test, it stays close to Fisher's exact test for a rare topic in a small sample.
    """
    total = np.maximum(total_a + total_b, 1).astype(float)
    pooled = (hits_a + hits_b) / total
    excess = np.sign(hits_a - total_a * pooled) * np.maximum(
        abs(hits_a - total_a * pooled) - 0.5, 0
    )
    statistic = np.zeros(np.shape(excess))
    for size, sign in ((total_a, 1), (total_b, -1)):
        for expected, shift in ((size * pooled, sign), (size * (1 - pooled), -sign)):
            seen = expected + shift * excess
            statistic += 2 * seen * np.log(np.maximum(seen, 1e-12) / np.maximum(expected, 1e-12))
    return np.maximum(statistic, 0)


def p_values(statistics: Array) -> Array:
    """Two-sided. Those over 0.3, which are most and never matter, are given as 1."""
    p, strong = np.ones(len(statistics)), np.flatnonzero(statistics > _EVIDENCE_AT_P_30)
    p[strong] = np.fromiter(map(math.erfc, np.sqrt(statistics[strong] / 2).tolist()), float)
    return p


def discoveries(p: Array) -> Mask:
    """Benjamini and Hochberg's choice: of many topics, some would differ by chance alone."""
    ordered = np.sort(p)
    passing = ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(p) + 1) / max(len(p), 1)]
    return p <= (passing[-1] if len(passing) else -1.0)
