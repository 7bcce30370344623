import gzip

import pytest

from insightnet import InsightNetError
from insightnet.lines import read_lines


@pytest.mark.parametrize(("name", "pack"), [("a.jsonl", bytes), ("a.jsonl.GZ", gzip.compress)])
def test_numbers_lines_past_a_byte_order_mark_and_blanks(tmp_path, name, pack):
    (path := tmp_path / name).write_bytes(pack(b"\xef\xbb\xbfone\r\n \r\n\ntwo"))
    assert list(read_lines(path)) == [(1, b"one"), (4, b"two")]


def test_a_broken_archive_is_named(tmp_path):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"one\n" * 99)[:-9])
    with pytest.raises(InsightNetError, match=r"can't read .*a\.gz"):
        list(read_lines(path))
