"""Gene matrices, sensor logs and spectra train, save and predict in their raw shape."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from widemargin import compare, load, predict, read, save, train
from widemargin.cli import main
from widemargin.engine.folds import Folds


def run(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def log():
    """Each class is one long recording. `x` is a wave, and `serial` differs in every reading."""
    row = np.arange(2400)
    x = np.sin(row * np.where(row < 1200, 0.4, 1.1))
    serial = np.random.default_rng(0).permutation(2400)
    acts = np.where(row < 1200, "walk", "run")
    return pd.DataFrame({"t": row / 10, "x": x, "serial": serial, "act": acts})


def test_a_matrix_and_its_sheet_train_and_predict(capsys):
    y = np.arange(20) % 2
    matrix = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 20)) + 3 * y).add_prefix("S")
    matrix.rename(index="g{}".format).to_csv("genes.csv")
    sheet = pd.DataFrame({"sample": list(matrix), "state": y, "donor": np.arange(20) // 2})
    sheet[::-1].to_csv("sheet.csv", index=False)
    assert not run("train genes.csv --transpose --labels sheet.csv --groups donor -o m")
    assert predict("m", "genes.csv").predictions.tolist() == y.tolist()
    result = predict("m", "genes.csv", labels="sheet.csv")
    assert (result.scores.score, list(result.origins["sample"])) == (1, list(matrix))
    assert run("predict m genes.csv --labels sheet.csv -o sheet.csv")


def test_a_later_frame_may_have_its_samples_either_way_round():
    y, genes = np.arange(12) % 2, [7157, 4609, 672, 1956]
    matrix = pd.DataFrame(np.random.default_rng(0).random((4, 12)) + 3 * y, genes).add_prefix("S")
    sheet = pd.Series(y, list(matrix))
    model = train(matrix, transpose=True, labels=sheet, kernel="linear", C=1)
    for later in matrix[::-1], matrix.T:
        assert predict(model, later).predictions.tolist() == y.tolist()
    with pytest.raises(ValueError, match=r"12 labels for 4 rows.*by name as labels="):
        train(matrix, y, transpose=True)


def test_a_log_gets_a_row_for_each_window(capsys, log):
    log.to_csv("log.csv", index=False)
    assert not run("train log.csv --window 600 --step 50 --time t --ignore serial -o m")
    log[["t", "x"]][1200:1900].to_csv("new.csv", index=False)
    capsys.readouterr()
    assert not run("predict m new.csv")
    lines = ["start,prediction", "120.0,run", "125.0,run", "130.0,run"]
    assert capsys.readouterr().out.splitlines() == lines
    assert predict("m", log[["x"]][:600]).predictions.tolist() == ["walk"]


@pytest.mark.parametrize("step", [1, 7, 20])
def test_no_fold_shares_a_reading_with_its_training_rows(log, monkeypatch, step):
    seen = []
    split = Folds.split
    monkeypatch.setattr(Folds, "split", lambda *given: seen.append(given[-1]) or split(*given))
    data = train(log, target="act", window=20, step=step, time="t", kernel="rbf").training.data
    assert seen
    assert all(groups is not None for groups in seen)
    assert len(data) > 0.8 * 2 * (1180 // step + 1)
    for learnt, held in Folds(10, stratified=True).split(data.X, data.y, data.groups):
        assert set(data.y[held]) == {"walk", "run"}
        assert set(data.X[learnt, 1].ravel()).isdisjoint(data.X[held, 1].ravel())


def test_overlap_does_not_make_noise_look_learnable(log):
    noise = log.assign(act=np.random.default_rng(1).integers(2, size=40).repeat(60))
    walk = np.random.default_rng(2).normal(size=(40, 6)).repeat(60, axis=0)
    noise = pd.DataFrame(walk + noise[["x"]].to_numpy() / 100).assign(act=noise["act"])
    result = compare(noise, target="act", window=10, step=2, rivals=["knn"], folds=4)
    assert result["knn"].accuracy < 0.75


def test_groups_that_part_overlapping_windows_are_refused(log):
    data = read(log, window=20, step=10)
    with pytest.raises(ValueError, match="parts windows that overlap"):
        train(data, groups=np.arange(len(data)) % 5)


def test_corrections_are_saved_and_are_not_exported(capsys):
    random, y = np.random.default_rng(0), np.linspace(1, 2, 40)
    peaks = np.exp(-((np.arange(40) - [[10], [30]]) ** 2) / 8)
    values = (peaks[0] + y[:, None] * peaks[1]) * random.uniform(1, 9, (40, 1))
    X = pd.DataFrame(values, columns=np.arange(1000, 1080, 2))
    save(train(X[::2], y[::2], C=10, preprocess="msc,savgol:5:2:1", range=(1010, 1070)), "m")
    assert load("m").score(X[1::2][X.columns[::-1]], y[1::2]) > 0.95
    assert run("export m libsvm.model")
    assert "correction of spectra" in capsys.readouterr().err


@pytest.mark.parametrize(
    "made",
    [
        lambda n: Decimal(n) / 100,
        lambda n: datetime.timedelta(minutes=n),
        lambda n: datetime.time(n // 60, n % 60),
        lambda n: datetime.date(2020, 1, 1) + datetime.timedelta(days=n),
    ],
)
def test_objects_in_a_frame_are_quantities_as_they_are_in_a_file(made):
    y = np.arange(60) % 2
    frame = pd.DataFrame({"signal": [made(n) for n in (np.arange(60) + 700 * y).tolist()], "y": y})
    model = train(frame[:40], target="y", kernel="linear", C=10)
    frame[40:].to_csv("later.csv", index=False)
    frame[40:].to_parquet("later.parquet")
    for later in frame[40:], "later.csv", "later.parquet":
        assert predict(model, later).scores.score == 1
