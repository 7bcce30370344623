"""Words the results of `taxonomy check` and `taxonomy suggest` for a person."""

from collections.abc import Iterator, Sequence

from export.taxonomy.checking.coverage import Fit
from export.taxonomy.checking.faults import Finding
from export.taxonomy.growing.proposals import Proposal
from insightnet.terminal import printable

SHOWN_QUOTES = 3


def finding_line(finding: Finding) -> str:
    lines = ", ".join(map(str, finding.lines))
    place = f", line{'s' * (len(finding.lines) > 1)} {lines}" if lines else ""
    weight = "error" if finding.is_error else "warning"
    return f"{weight}: {finding.kind}{place}: {printable(finding.message)}"


def fit_lines(fit: Fit) -> Iterator[str]:
    if fit.coverage is None:
        yield "The reviews hold no opinion on any subject, so there is no coverage to measure."
        return
    yield (
        f"coverage: {fit.coverage:.1%} of {fit.opinions:,} opinions have a topic, "
        f"as do {fit.review_coverage:.1%} of the reviews with an opinion"
    )
    if fit.exclusivity is not None:
        yield f"exclusivity: {fit.exclusivity:.1%} of those opinions clearly have just one"
    if fit.rivals:
        yield "Topics that compete for opinions:"
    for pair in fit.rivals:
        yield f"{pair.opinions:>7,}  {printable(pair.topic)} / {printable(pair.other)}"
    if fit.gaps:
        yield "Common words in opinions with no topic:"
    for gap in fit.gaps:
        yield f'{gap.opinions:>7,}  {gap.word}: "{gap.example}"'


def proposal_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    for rank, proposal in enumerate(proposals, 1):
        kind = f"subtopic of {printable(proposal.parent.l3)}" if proposal.parent else "new topic"
        sides = ", ".join(f"{count:,} {p}" for p, count in proposal.polarities.items() if count)
        name = printable(proposal.name)
        yield f"{rank:>3}. {name} ({kind})  reviews: {proposal.reviews:,} ({sides})"
        if proposal.synonyms:
            yield f"     also: {printable(', '.join(proposal.synonyms))}"
        yield from (f'     "{quote}"' for quote in proposal.quotes[:SHOWN_QUOTES])
