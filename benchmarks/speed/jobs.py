"""What a peer must do for some reviews: each prompt, and how many tokens its answer has.

An untuned flan-t5 would ramble or stop at once, so peers decode exactly as many tokens as it takes
to spell the insights that InsightNet found.
"""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import Literal, NamedTuple

from tokenizers import Tokenizer

from insightnet import Insight, InsightNet, Review

PEER_MODEL = "google/flan-t5-small"
CONTEXT_CHARS = 1800
"""About T5's 512 tokens. A longer review is given to the peers in parts."""

Prompting = Literal["combined", "2N+1"]


class Job(NamedTuple):
    ids: list[int]
    tokens: list[str]
    answer_tokens: int


def peer_jobs(net: InsightNet, reviews: Sequence[Review], prompting: Prompting) -> list[Job]:
    """All phases are given at once, which spares the peers waiting between them."""
    tokenizer = Tokenizer.from_pretrained(PEER_MODEL)
    texts = (review.whole_text for review in reviews)
    parts = (part for text in texts for part in wrap(text, CONTEXT_CHARS, replace_whitespace=False))
    jobs = []
    for event in net.analyze(parts):
        for question, answer in _dialogue(event.insights, prompting):
            prompt = tokenizer.encode(f"{question}: {event.text}")
            jobs.append(Job(prompt.ids, prompt.tokens, len(tokenizer.encode(answer))))
    return jobs


def _dialogue(insights: Sequence[Insight], prompting: Prompting) -> Iterator[tuple[str, str]]:
    quotes = ["; ".join(verbatim.text or "" for verbatim in i.verbatims) for i in insights]
    if prompting == "combined":
        parts = (f"{i.l3} {i.polarity} {said}" for i, said in zip(insights, quotes, strict=True))
        yield "insights", ", ".join(parts)
        return
    yield "topics", ", ".join(insight.l3 for insight in insights)
    for insight, said in zip(insights, quotes, strict=True):
        yield f"polarity of {insight.l3}", insight.polarity
        yield f"{insight.polarity} verbatims on {insight.l3}", said
