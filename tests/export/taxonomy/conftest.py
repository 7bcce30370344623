import pytest
from click.testing import CliRunner

from insightnet.cli import main


@pytest.fixture(scope="session")
def run():
    """Runs `insightnet taxonomy` in this process, which has to import torch only once."""

    def invoke(*arguments, status=0):
        command = ["taxonomy", *map(str, arguments)]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def write(tmp_path):
    def save(text, name="taxonomy.csv"):
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return path

    return save
