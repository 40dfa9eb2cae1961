import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if os.name == "nt" and item.get_closest_marker("posix"):
        pytest.skip("needs POSIX's signals, fork, named pipes, links or permissions")


@pytest.fixture(scope="session", autouse=True)
def _heed_ctrl_c():
    """A shell's background job starts with SIGINT ignored, and so would its children."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and suites: `../shared`, or $WIDEMARGIN_SHARED."""
    folder = Path(os.environ.get("WIDEMARGIN_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"the public data is not in {folder}")
    return folder
