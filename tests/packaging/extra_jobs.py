"""Does the job of the extra that is named. With no name, each job must ask for its extra."""

import io
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from sklearn.datasets import load_iris

from widemargin.cli import main

QUICK = "-C", "1", "--gamma", "0.1"


def table(name):
    """Without a library to write it, the file only begins as one of its kind does."""
    Path(name).write_bytes(b"PAR1" if name.endswith("parquet") else b"PK\3\4")
    if sys.argv[1:]:
        rows = load_iris(as_frame=True).frame
        (rows.to_parquet if name.endswith("parquet") else rows.to_excel)(name, index=False)
    return main(["train", name, *QUICK])


def lines(name, cells, *options):
    rows = [f"{cell},{'ab'[k % 2]}" for k, cell in enumerate(cells)]
    Path("rows.csv").write_text("\n".join([f"{name},kind", *rows]))
    return main(["train", "rows.csv", "--independent", *options])


def dask():
    if not sys.argv[1:]:
        return main(["train", "sample:iris", *QUICK, "--scheduler", "tcp://127.0.0.1:8786"])
    from dask.distributed import LocalCluster

    where = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **where) as cluster:
        return main(["train", "sample:iris", *QUICK, "--scheduler", cluster.scheduler_address])


def onnx():
    main(["train", "sample:iris", *QUICK, "-o", "model"])
    return main(["export", "model", "model.onnx", "--precision", "float32"])


def gpu():
    return main(["train", "sample:iris", *QUICK, "--device", "cpu" if sys.argv[1:] else "cuda"])


JOBS = {
    "dask": dask,
    "excel": lambda: table("rows.xlsx"),
    "gpu": gpu,
    "molecules": lambda: lines("smiles", [f"c1ccccc1{'C' * k}{'ON'[k % 2]}" for k in range(30)]),
    "onnx": onnx,
    "parquet": lambda: table("rows.parquet"),
    "text": lambda: lines(
        "review",
        [f"it was a {['good', 'poor'][k % 2]} stay for all {k} of us" for k in range(30)],
        *("--encoder", "sentence-transformers/all-MiniLM-L6-v2"),
    ),
}

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    for extra in sys.argv[1:] or JOBS:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
            status = JOBS[extra]()
        said = errors.getvalue()
        assert status == 0 if sys.argv[1:] else f"[{extra}]" in said, (extra, status, said)
        print(f"The job of {extra} {'ran' if sys.argv[1:] else 'asked for its extra'}.")
