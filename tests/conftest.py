import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which are not part of this project."""
    folder = os.environ.get("QWD_TEST_DATA")
    if not folder:
        pytest.skip("set QWD_TEST_DATA to the folder of public data sets (docs/benchmarks.md)")
    return Path(folder)
