from datetime import UTC, datetime, timedelta
from itertools import count

from insightnet.taxonomy import Topic
from streams.rollouts.history import History, Release, Report, Rollout

ZIPPER, LID = Topic("a", "b", "zipper"), Topic("a", "b", "lid")
TIMES = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(n) for n in count())


def entry(action, model, generation=5, topics=(ZIPPER, LID)):
    release = Release(bundle=None, digest="0" * 64, model=model, topics=topics)
    return Rollout(format=1, action=action, at=next(TIMES), generation=generation, release=release)


def stack(history):
    return [(rollout.release.model, rollout.generation) for rollout in history.stack]


def test_rollbacks_unwind_rollouts_and_the_generation_only_rises():
    history = History().after([entry("start", "old", 9), entry("start", "a")])
    assert (stack(history), history.is_rolled_out) == ([("a", 5)], False)
    repeated = entry("rollout", "c")
    history = history.after([entry("rollout", "b"), repeated, repeated, entry("start", "late")])
    assert stack(history) == [("a", 5), ("b", 10), ("c", 11)]
    history = history.after([entry("rollback", "b"), entry("rollback", "a", 50)])
    assert (stack(history), history.is_rolled_out) == ([("a", 50)], True)


def test_a_host_has_its_last_report_on_the_rollout_in_force():
    def report(generation, error):
        return Report(format=1, at=next(TIMES), generation=generation, host="h", error=error)

    history = History().after([entry("rollout", "a"), report(5, "missing"), report(5, None)])
    assert [r.error for r in history.after([report(4, "stale")]).reports] == [None]
    assert history.after([entry("rollout", "b")]).reports == ()


def test_after_a_rollback_a_new_name_counts_under_the_old_unless_it_merged_several():
    renamed = (Topic("a", "b", "fastener", formerly=("zipper",)), LID)
    merged = (Topic("a", "b", "closure", formerly=("zipper", "lid")),)
    rollouts = [entry("rollout", "b", topics=renamed), entry("rollout", "c", topics=merged)]
    history = History().after([entry("start", "a"), *rollouts])
    assert history.taxonomy.successor("fastener") == history.taxonomy.successor("lid") == 0
    taxonomy = history.after([entry("rollback", "b"), entry("rollback", "a")]).taxonomy
    assert [taxonomy.successor(name) for name in ("fastener", "closure")] == [0, None]
