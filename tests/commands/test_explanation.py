import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline

from widemargin import SVC, SVR, explain, load, save, train


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("x")


def smooth(rows, points, seed=0):
    white = np.random.default_rng(seed).normal(size=(rows, points + 8))
    return sum(white[:, k : k + points] for k in range(9)) / 3


def test_a_linear_models_importances_are_twice_each_columns_share_of_the_variance():
    X = noise(2400, 4)
    y = X @ [3, 2, 1, 0]
    model = train(X[:400], y[:400], kernel="linear", C=10, epsilon=0.01)
    ranking = explain(model, X[400:], y[400:])
    assert list(ranking["name"]) == ["x0", "x1", "x2", "x3"]
    assert not ranking.attrs["refit"]
    expected = 2 * np.array([9, 4, 1, 0]) / 14
    assert np.all(abs(ranking["importance"] - expected) < 3 * ranking["spread"] + 1e-4)
    theirs = permutation_importance(model, X[400:], y[400:], random_state=0).importances_mean
    assert ranking["importance"].to_numpy() == pytest.approx(theirs, rel=0.1, abs=1e-4)


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_planted_columns_come_first_though_none_is_linear(classes):
    X = noise(500, 10)
    y = X["x2"] ** 2 + 1.5 * X["x5"] * X["x7"]
    y = pd.qcut(y, classes, labels=False) if classes else y
    ranking = explain(train(X, y, C=10), X, y)
    assert set(ranking["name"][:3]) == {"x2", "x5", "x7"}
    assert ranking["importance"][2] > 3 * ranking["importance"][3]


def test_training_rows_are_held_out_so_that_memorised_noise_does_not_count():
    X, y = noise(200, 8), np.arange(200) % 2
    model = train(X, y, C=100, gamma=0.5)
    honest, flattered = explain(model, X[::-1], y[::-1]), explain(model, X, y, refit=False)
    assert honest["importance"].max() < 0.03 < 0.1 < flattered["importance"].min()
    assert "these are the training rows" in honest.attrs["notes"][0]
    assert "no better than guessing" in honest.attrs["notes"][1]
    assert "100% of the rows equal training rows" in flattered.attrs["notes"][0]


def test_a_part_of_large_training_data_is_recognised():
    X = noise(5000, 2)
    model = train(X, y := X["x0"] > 0, C=1, gamma=1)
    assert explain(model, X[:300], y[:300]).attrs["refit"]


def test_a_bare_estimator_cannot_tell_its_rows_and_so_is_fitted_again():
    X = noise(120, 3)
    ranking = explain(SVR().fit(X, X["x1"]), X, X["x1"])
    assert (ranking["name"][0], ranking.attrs["refit"]) == ("x1", True)
    y = pd.qcut(X["x2"], 4, labels=False)
    by_pair = SVC(decision_function_shape="ovo").fit(X, y)
    assert explain(by_pair, X, y, refit=False)["name"][0] == "x2"


@pytest.mark.parametrize("other", [LogisticRegression(), make_pipeline(RidgeClassifier())])
def test_another_librarys_estimator_is_explained_too(other):
    X = noise(120, 3).to_numpy()
    assert explain(other.fit(X, X[:, 1] > 0), X, X[:, 1] > 0)["name"][0] == "feature 2"


def test_a_frame_without_names_has_its_columns_selected_again():
    X = pd.DataFrame(noise(60, 4).to_numpy())
    assert (
        explain(train(X, X[2], select=2, C=1, trust="feature 3"), X, X[2])["name"][0] == "feature 3"
    )


@pytest.mark.parametrize("by", ["name", "array"])
def test_the_groups_of_training_stay_whole(by, tmp_path):
    groups = np.arange(50).repeat(4)
    X, y = noise(50, 6).iloc[groups] + 0.01 * noise(200, 6, 1).to_numpy(), groups % 2
    if by == "name":
        X.assign(animal=groups, y=y).to_csv(path := tmp_path / "data.csv", index=False)
        save(train(path, groups="animal", C=10, gamma=0.5), tmp_path / "model")
        ranking = explain(tmp_path / "model", path)
    else:
        ranking = explain(train(X, y, groups=groups, C=10, gamma=0.5), X, y)
    assert ranking.attrs["score"] < 0.2
    model = train(X, y, C=10, gamma=0.5)
    assert explain(model, X, y).attrs["score"] < 0.2
    assert explain(model, X, y, independent=True).attrs["score"] > 0.9


def test_copies_of_a_column_do_not_hide_each_other():
    X = noise(400, 12)
    y, copies = 2 * X["x0"] + X["x11"], [f"x{k}" for k in range(8)]
    X[copies] = X[["x0"]].to_numpy() + 0.2 * noise(400, 8, 1).to_numpy()
    ranking = explain(train(X, y, C=10), X, y).set_index("name")
    assert sorted(ranking.index[:8]) == copies
    assert ranking["correlated"]["x0"] == copies[1:]
    assert ranking["alone"]["x0"] < ranking["importance"]["x11"] < ranking["importance"]["x0"]


def test_a_category_a_date_and_a_text_are_each_one_column():
    random = np.random.default_rng(0)
    X = noise(200, 2).assign(
        town=random.choice([*"ABCDEF"], 200),
        day=pd.Timestamp("2020") + pd.to_timedelta(random.integers(0, 900, 200), "D"),
        remark=[f"visit {k} went well enough" for k in range(200)],
    )
    y = X["town"].isin([*"ACF"])
    names = list(explain(train(X, y, C=1), X, y)["name"])
    assert (names[0], sorted(names)) == ("town", sorted(X))


@pytest.mark.parametrize("kernel", ["rbf", "series"])
def test_a_spectrum_is_weighed_in_bands(kernel):
    X, y = smooth(100, 120), np.arange(100) % 2
    X += 5 * y[:, None] * np.exp(-(((np.arange(120) - 82) / 2) ** 2))
    X = pd.DataFrame(X, columns=[f"{1000 + 2 * k} nm" for k in range(120)])
    ranking = explain(train(X, y, kernel=kernel), X, y)
    assert len(ranking) == 30
    assert ranking["start"][0] <= 1164 <= ranking["end"][0]


def test_a_faint_peak_is_found_under_baselines_that_the_model_cancels():
    rng, places, y = np.random.default_rng(0), np.arange(120), np.arange(90) % 2
    X = rng.normal(size=(90, 12)) @ np.cos(np.outer(np.arange(12), places) * np.pi / 120)
    X += 0.01 * (rng.normal(size=X.shape) + 4 * y[:, None] * np.exp(-(((places - 82) / 2) ** 2)))
    X = pd.DataFrame(X, columns=[f"{1000 + 2 * k} nm" for k in places])
    ranking = explain(train(X[:60], y[:60], kernel="linear", C=1e4), X[60:], y[60:])
    assert "does not predict" in ranking.attrs["notes"][0]
    assert ranking["start"][0] <= 1164 <= ranking["end"][0]
    assert ranking["importance"][0] > 5 * ranking["importance"].median()


def test_numbered_columns_that_are_no_spectrum_stay_apart():
    X = noise(100, 60) + noise(100, 1, 1).to_numpy()
    assert sorted(explain(train(X, X["x9"], C=1, trust="x9"), X, X["x9"])["name"]) == sorted(X)


@pytest.mark.parametrize(
    ("kernel", "unequal"), [("series", False), ("series", True), ("rbf", False)]
)
def test_series_are_weighed_by_channel_and_stretch(kernel, unequal):
    X, y = np.random.default_rng(0).normal(size=(80, 3, 40)), np.arange(80) % 2
    X[:, 1, 28:32] += 4 * y[:, None]
    X = [case[:, k % 3 // 2 :] for k, case in enumerate(X)] if unequal else X
    ranking = explain(train(X[:50], y[:50], kernel=kernel), X[50:], y[50:])
    stretch = "channel 2, 70% to 80%" if unequal else "channel 2, points 29 to 32"
    assert "channel 2" in list(ranking["name"][:2])
    best = ranking[ranking["name"] != "channel 2"].iloc[0]
    assert best["name"] == stretch or (unequal and 70 <= best["start"] < best["end"] <= 80)


def test_of_very_many_columns_only_the_promising_are_weighed():
    X, y = noise(80, 12_000).to_numpy(copy=True), np.arange(80) % 2
    X[:, [6, 776, 7776]] += 3 * y[:, None]
    ranking = explain(train(X, y, kernel="linear", C=1), X, y)
    assert set(ranking["name"][:3]) == {"feature 7", "feature 777", "feature 7777"}
    assert len(ranking) < 300
    assert f"the other {12_000 - len(ranking):,} together" in ranking.attrs["notes"][1]


@pytest.mark.parametrize("select", [None, 3])
def test_sparse_features_keep_their_numbers(select):
    X, y = sparse.random(200, 90, density=0.1, random_state=0, format="lil"), np.arange(200) % 2
    X[y == 1, 41] = 1
    model = train(X.tocsr()[:150], y[:150], C=1, select=select)
    for rows in slice(150), slice(150, None):
        assert explain(model, X.tocsr()[rows], y[rows])["name"][0] == "feature 42"


def test_columns_that_were_selected_on_noise_are_not_found_to_matter(tmp_path):
    noise(60, 1000).assign(y=np.arange(60) % 2).to_csv(path := tmp_path / "data.csv", index=False)
    save(train(path, select=10, kernel="linear"), tmp_path / "model")
    model = load(tmp_path / "model")
    assert explain(model, path).attrs["score"] < 0.15
    assert explain(model, path, refit=False).attrs["score"] > 0.5


def test_what_cannot_be_explained_is_refused():
    X, y = noise(30, 2), np.arange(30) % 2
    model = train(X, y, C=1, gamma=1)
    for arguments, keywords, message in [
        ((train(X, task="one-class"), X), {}, "one-class model has no labels"),
        (
            (train(X, X["x1"], select=1, trust="x1", C=1), X[["x1"]], X["x1"]),
            {},
            "need them all, and lack x0",
        ),
        ((model, X), {}, "no labels"),
        ((model, X, y + 5), {}, "none of the test labels"),
        ((model, X[:1] + 1, y[:1]), {}, "too few rows"),
        ((model, X + 1, y * 0), {}, "the same label"),
        ((model, X, y), {"groups": y}, "a class has too few groups"),
        ((model, X, y), {"groups": "farm"}, "no feature column 'farm'"),
        ((model, X, y), {"groups": [1]}, "one value for each"),
    ]:
        with pytest.raises(ValueError, match=message):
            explain(*arguments, **keywords)


def test_the_learnt_kernel_is_explained_on_training_rows_and_on_new_ones():
    X = noise(300, 8) * 10.0 ** np.arange(8)
    y = abs(X["x1"]) > 7
    model = train(X[:120], y[:120], kernel="auto")
    for rows, refit in (slice(120), True), (slice(120, None), False):
        ranking = explain(model, X[rows], y[rows])
        assert (ranking["name"][0], ranking.attrs["refit"]) == ("x1", refit)


def test_windows_of_one_recording_stay_in_one_fold():
    """Each recording has a level of its own, which tells nothing about any other."""
    random, recording = np.random.default_rng(0), np.arange(40).repeat(60)
    log = pd.DataFrame({"x": random.normal(size=40)[recording] + random.normal(0, 1e-3, 2400)})
    log["y"] = np.where(recording % 2, "walk", "sit")
    model = train(log, target="y", window=12, step=6, C=1000, gamma=100)
    assert (
        explain(model, log).attrs["score"] < 0.3 < explain(model, log, refit=False).attrs["score"]
    )
