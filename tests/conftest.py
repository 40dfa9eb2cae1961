import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if os.name == "nt" and item.get_closest_marker("posix"):
        pytest.skip("needs POSIX's signals, fork, named pipes, links or permissions")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and suites: `../shared`, or $WIDEMARGIN_SHARED."""
    folder = Path(os.environ.get("WIDEMARGIN_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"the public data is not in {folder}")
    return folder
