"""Saves a small model of each kind, with its input and predictions, for later releases to load.

Run it once for each new version of the format. It leaves the models that exist as they are.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import make_scorer, matthews_corrcoef
from sklearn.model_selection import KFold

import widemargin as wm
from widemargin.cli import main
from widemargin.engine.folds import Folds
from widemargin.exchange.container import VERSION
from widemargin.series.kernel import RECIPES

FOLDER = Path(__file__).parent / "kept" / f"version-{VERSION}"
RANDOM = np.random.default_rng(0)
CODES = np.arange(12) % 3
WORDS = np.array(["low", "middle", "high"])[CODES]
ROWS = (RANDOM.normal(size=(12, 3)) + 3 * np.eye(3)[CODES]).round(2)
WAVES = (np.sin(np.arange(8) * (0.3 + CODES[:, None])) + RANDOM.normal(0, 0.1, (12, 8))).round(2)


def write_data():
    pd.DataFrame(ROWS, columns=[*"abc"]).assign(y=WORDS).to_csv(FOLDER / "rows.csv", index=False)
    table = {
        "id": np.arange(12),
        "amount": np.where(np.arange(12) == 4, np.nan, ROWS[:, 0]),
        "colour": RANDOM.choice(["red", "green", ""], 12),
        "day": pd.date_range("2020-01-01", periods=12, freq="45D"),
        "remark": [f"a {word} reading number {i}" for i, word in enumerate(WORDS)],
        "y": np.array(["01", "02", "03"])[CODES],
    }
    pd.DataFrame(table).to_csv(FOLDER / "table.csv", index=False)
    counts = np.eye(8)[CODES] * 3 + np.eye(8)[RANDOM.integers(3, 8, 12)]
    dump_svmlight_file(counts, CODES, str(FOLDER / "counts.svm"))
    lines = ["@problemName waves", "@classLabel true low middle high", "@data"]
    for wave, word in zip(WAVES, WORDS, strict=True):
        lines.append(":".join([",".join(map(str, wave)), ",".join(map(str, -wave)), word]))
    (FOLDER / "waves.ts").write_text("\n".join(lines) + "\n")


def estimators():
    """Each is fitted on the numbers in rows.csv."""
    grid = {"Cs": [1, 10], "gammas": [0.1, 1], "cv": KFold(2, shuffle=True, random_state=0)}
    scorer = make_scorer(matthews_corrcoef)
    yield (
        "svc",
        wm.SVC(C=np.inf, class_weight={"low": 2}, probability=True, random_state=0).fit(
            ROWS, WORDS
        ),
    )
    yield "svc-ovr", wm.SVC(kernel="laplacian", multi_class="ovr").fit(ROWS, WORDS.astype(object))
    yield "nu-svc", wm.NuSVC(kernel="poly").fit(sparse.csr_matrix(ROWS), CODES == 0)
    yield "svr", wm.SVR(kernel="linear").fit(ROWS, CODES)
    yield "nu-svr", wm.NuSVR(kernel="sigmoid", gamma=0.01).fit(ROWS, CODES)
    yield "one-class", wm.OneClassSVM().fit(ROWS)
    yield "tuned-svc", wm.TunedSVC(**grid, scoring=scorer).fit(ROWS, WORDS)
    yield "tuned-svr", wm.TunedSVR(**grid, epsilons=[0.1]).fit(ROWS, CODES)
    yield "tuned-folds", wm.TunedSVC(**grid | {"cv": Folds(2, 2, True, 1)}).fit(ROWS, WORDS)
    yield "auto-svr", wm.AutoSVR().fit(ROWS, CODES)
    yield "series-svr", wm.SeriesSVR().fit(ROWS, CODES)


COMMANDS = {
    "table": "table.csv -C 10 --gamma 0.1",
    "auto-svc": "table.csv --kernel auto",
    "sparse": "counts.svm -C 10 --gamma 0.1",
    "tf-idf": "counts.svm -C 10 --gamma 0.1 --scaling tfidf",
    "flat-series": "waves.ts -C 10 --gamma 0.1",
    "series-svc": "waves.ts --channel 2",
}


def record(name, data):
    """Note what the model says of the data, as test_kept_models.py will ask it."""
    model = wm.load(FOLDER / f"{name}.model")
    X = wm.read(FOLDER / data, like=getattr(model, "layout", None)).X
    methods = [
        m
        for m in ("predict", "decision_function", "predict_proba")
        if hasattr(getattr(model, "estimator", model), m)
    ]
    outputs = {method: getattr(model, method)(X).tolist() for method in methods}
    (FOLDER / f"{name}.json").write_text(json.dumps({"data": data, "outputs": outputs}) + "\n")


if __name__ == "__main__":
    # One bank of each kind of filter keeps the series models small; the file describes its kernel.
    RECIPES[:] = [(replace(r, banks=1) if hasattr(r, "banks") else r, w) for r, w in RECIPES]
    if not FOLDER.exists():
        FOLDER.mkdir(parents=True)
        write_data()
    for name, estimator in estimators():
        if not (path := FOLDER / f"{name}.model").exists():
            wm.save(estimator, path)
            record(name, "rows.csv")
    for name, command in COMMANDS.items():
        data, *options = command.split()
        if not (path := FOLDER / f"{name}.model").exists():
            assert main(["train", str(FOLDER / data), *options, "-o", str(path)]) == 0
            record(name, data)
