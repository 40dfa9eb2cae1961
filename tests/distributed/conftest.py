import logging
import os
from importlib import import_module
from unittest.mock import patch

import pytest
from dask.distributed import Client, LocalCluster


@pytest.fixture(scope="package")
def client():
    # Dask sets OMP_NUM_THREADS=1 in the process that starts its workers, and leaves it so.
    with patch.dict(os.environ):
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
        with cluster, Client(cluster, set_as_default=False) as client:
            client.run(lambda: import_module("widemargin.distributed").__name__)  # side by side
            yield client


@pytest.fixture
def rounds(caplog):
    """Gives the rounds that have been logged so far."""
    caplog.set_level(logging.INFO, "widemargin.distributed")
    return lambda: [r.msg for r in caplog.records if r.name == "widemargin.distributed"]
