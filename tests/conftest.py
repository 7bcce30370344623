import subprocess
import sys

import pytest
from hypothesis import settings

from insightnet import InsightNet

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def net():
    return InsightNet()


@pytest.fixture(scope="session")
def cli():
    """Runs `insightnet` in a process of its own, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "insightnet", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
