import json
from dataclasses import replace

import msgspec

from insightnet.differences import compare
from insightnet.taxonomy import Taxonomy
from tools.workload import SAMPLES


def test_diff_shows_what_a_timid_model_would_lose(cli, net, timid_bundle):
    texts = [event.text for event in net.analyze(SAMPLES[:60]) if event.text]
    lines = "\n".join(map(json.dumps, texts))
    found = json.loads(
        cli("model", "diff", "shipped", timid_bundle, "-", "--json", input=lines).stdout
    )
    assert found["reviews"] == len(texts) > found["changed_reviews"] > 0
    assert sum(t["old"] for t in found["topics"]) == sum(
        len(e.insights) for e in net.analyze(texts)
    )
    assert all(t["new"] == t["old"] + t["gained"] - t["lost"] for t in found["topics"])
    most = found["topics"][0]
    assert any(most["lost_quotes"][0] in text for text in texts)
    shown = cli("model", "diff", "shipped", timid_bundle, "-", input=lines).stdout
    assert f"{most['topic']}, {most['polarity']}" in shown


def test_a_renamed_topic_is_no_change_and_another_polarity_is(net):
    (old,) = net.analyze("The zipper broke.")
    zipper = net.bundle.taxonomy.topics[net.bundle.taxonomy.find("zipper")]
    taxonomy = Taxonomy([replace(zipper, l3="zip", formerly=("zipper",))])

    def with_insight(**changes):
        insights = [msgspec.structs.replace(old.insights[0], **changes)]
        return compare([(old, msgspec.structs.replace(old, insights=insights))], taxonomy)

    renamed, flipped = with_insight(l3="zip"), with_insight(l3="zip", polarity="positive")
    assert (renamed.changed_reviews, renamed.agreement) == (0, 1)
    assert (flipped.changed_reviews, flipped.flipped, flipped.agreement) == (1, 1, 0)
