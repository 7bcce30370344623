from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from insightnet import Review
from insightnet.events import MAX_GENERATION, Findings, Source, build_event, rank
from insightnet.review import EPOCH

NOTHING = Findings(insights=[], segments=[], complaint=False, suggestions=[])
TIMES = st.sampled_from([0, 1, 999, 10**12, 10**14]).map(
    lambda ms: EPOCH + timedelta(milliseconds=ms)
)
VERSIONS = st.tuples(
    st.none() | TIMES,
    st.booleans(),
    TIMES,
    st.sampled_from([0, 9, 10]),
    st.sampled_from([0, 9, 10, 2**63 - 1]),
    st.sampled_from([0, 9, 10, MAX_GENERATION]),
)


def review(**fields):
    return Review(review_id="r", product_id="p", **fields)


@given(VERSIONS, VERSIONS)
def test_ranks_sort_as_the_contract_weighs_versions(first, second):
    def ranked(updated_at, deleted, timestamp, partition, offset, generation):
        source = Source(timestamp, partition, offset)
        return rank(review(updated_at=updated_at, deleted=deleted), source, generation)

    def weighed(updated_at, deleted, timestamp, *rest):
        undated = timestamp if deleted else datetime.min.replace(tzinfo=UTC)
        return updated_at or undated, deleted, timestamp, *rest

    assert (ranked(*first) < ranked(*second)) == (weighed(*first) < weighed(*second))


def test_created_at_is_no_version():
    assert rank(review(created_at=datetime.now(UTC)), None, 1) == rank(review(), None, 1)


def test_a_redelivery_repeats_the_event_id_and_a_new_score_does_not():
    first, again, rescored = (
        build_event(review(), NOTHING, Source(EPOCH, 0, 5), "m", generation).event_id
        for generation in (1, 1, 2)
    )
    assert first == again != rescored


def test_a_deletion_carries_no_text():
    deletion = review(deleted=True, title="a", text="b", metadata={"name": "c"})
    event = build_event(deletion, NOTHING, None, "m", 1)
    assert (event.title, event.text, event.metadata) == (None, None, {})
