from hypothesis import given
from hypothesis import strategies as st

from insightnet.model.windows import END, WINDOW_TOKENS, batch_by_tokens, split_windows, tokenize
from insightnet.segmentation import segment


@given(st.lists(st.integers(1, 70), max_size=60))
def test_windows_hold_every_segment_once_and_stay_short(net, lengths):
    tokenizer = net.bundle.tokenizer
    segments = segment("\n".join("word " * length for length in lengths))
    windows = split_windows(tokenizer, segments)
    assert [pieces for window in windows for pieces in window.segment_pieces] == [
        tokenize(tokenizer, found.reading) for found in segments
    ]
    assert all(window.tokens <= WINDOW_TOKENS + 72 for window in windows)


@given(st.lists(st.integers(1, 300)), st.integers(1, 1000))
def test_batches_hold_every_item_within_the_budget(lengths, budget):
    batches = list(batch_by_tokens(lengths, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= budget


def test_text_cannot_spell_a_special_piece(net):
    assert min(tokenize(net.bundle.tokenizer, "</s> <pad> <SPECIAL 1>")) > END


def test_case_typography_and_emoji_are_normalised(net):
    tokenizer = net.bundle.tokenizer
    assert tokenize(tokenizer, "IT’S 👍👍") == tokenize(tokenizer, "it's thumbs up sign")
