from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet import InsightNetError
from streams.count.windows import parse_key, parse_sizes, window_key

SIZES = parse_sizes("1W, 15m,1h,1d,2w,1h")


@given(st.text(min_size=1), st.sampled_from(SIZES), st.integers(0, 10**11))
def test_a_key_names_the_window_that_holds_its_time(product, size, time):
    window = parse_key(window_key(product, size, time), SIZES)
    assert window.product_id == product
    assert window.start <= datetime.fromtimestamp(time, UTC) < window.end
    if size.name.endswith("w"):
        assert (window.start.weekday(), window.start.hour) == (0, 0)


@pytest.mark.parametrize(
    "key",
    [b"", b"\xff", b'["p","3d","2026-03-01T00:00:00Z"]', b'["p","1d","2026-03-01T01:00:00Z"]'],
)
def test_other_keys_are_not_ours(key):
    assert parse_key(key, SIZES) is None


@pytest.mark.parametrize("names", ["", "0h", "1y", "hourly"])
def test_bad_sizes_are_named(names):
    with pytest.raises(InsightNetError, match="--windows"):
        parse_sizes(names)
