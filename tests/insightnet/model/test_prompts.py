import numpy as np

from insightnet.model import prompts
from insightnet.model.prompts import HIDDEN, Candidate, TopicNames


def test_a_step_sees_itself_and_the_earlier_steps_of_its_own_prompt():
    fit, price = (prompts.polarity_step(slot, Candidate("", (9,), slot, ())) for slot in (0, 1))
    past = prompts.pack([[fit, price]])
    both = [prompts.verbatims_step(price, polarity) for polarity in ("positive", "negative")]
    distances = prompts.distances(prompts.pack([both]), past.chains, past.depths)
    assert np.array_equal(distances[0], [[HIDDEN, 1, 0, HIDDEN], [HIDDEN, 1, HIDDEN, 0]])


def test_every_topic_can_be_written_and_read_back(net):
    bundle = net.bundle
    names = TopicNames(bundle.tokenizer, bundle.taxonomy)
    for candidate in names.known:
        assert set(candidate.pieces) <= set(bundle.manifest.architecture.output_pieces)
        assert names.from_pieces(candidate.pieces) is candidate
    new = names.from_pieces(names.from_name("Foam  Density").pieces)
    assert (new.name, new.topic) == ("foam density", None)
