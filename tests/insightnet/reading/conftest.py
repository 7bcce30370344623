import pytest

from insightnet import read_reviews


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Writes `content` to a file of this name, and reads its reviews."""
    folder = tmp_path_factory.mktemp("exports")

    def reviews(content, name="shop.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_reviews(folder / name, **options))

    return reviews
