import gzip
import hashlib
import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.metrics import make_scorer, matthews_corrcoef
from sklearn.model_selection import KFold, PredefinedSplit, RepeatedStratifiedKFold

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TunedSVC, TunedSVR, load, save
from widemargin.engine.folds import Folds
from widemargin.io import ModelFileError
from widemargin.model import Model
from widemargin.preparation import Preparation

CLASSES = np.arange(30) % 3
X = np.random.default_rng(0).normal(size=(30, 4)) + 3 * np.eye(4)[CLASSES]
WORDS = np.array(["α", "b\n", "=c"])[CLASSES]
GRID = {"Cs": [1, 10], "gammas": np.array([0.1, 1])}


@pytest.fixture
def path(tmp_path):
    save(SVC().fit(X, CLASSES), tmp_path / "model")
    return tmp_path / "model"


def edit(path, change):
    """Change the header, and mend the checksum as docs/reference/model-file.md describes it."""
    first, line, rest = path.read_bytes().split(b"\n", 2)
    change(header := json.loads(line))
    content = b"\n".join([first, json.dumps(header).encode(), rest[:-32]])
    path.write_bytes(content + hashlib.sha256(content).digest())


@pytest.mark.parametrize(
    ("estimator", "rows", "y"),
    [
        (SVC(C=np.inf, class_weight={np.int64(0): 2.0}), X, CLASSES),
        (SVC(probability=True, multi_class="ovr", loss="squared_hinge"), X, WORDS),
        (SVC(kernel="laplacian"), pd.DataFrame(X, columns=[*"abcd"]), WORDS.astype(object)),
        (SVC(kernel="precomputed"), X @ X.T, CLASSES == 0),
        (NuSVC(kernel="poly", probability=True), sparse.csr_array(X), CLASSES),
        (SVR(kernel="linear"), sparse.csr_matrix(X), X[:, 0]),
        (SVR(epsilon=100), X, X[:, 0]),
        (NuSVR(), X.astype(np.float32), X[:, 0]),
        (OneClassSVM(), X, None),
        (TunedSVC(**GRID, cv=2, kernel=["rbf", "linear"], probability=True), X, WORDS),
        (TunedSVR(**GRID, epsilons=(0.1,), cv=2), X, X[:, 0]),
    ],
)
def test_an_estimator_comes_back_the_same(path, estimator, rows, y):
    save(estimator.fit(rows, y), path)
    loaded = load(path)
    assert type(loaded) is type(estimator)
    assert_equal(loaded.get_params(), estimator.get_params())
    for method in "predict", "decision_function", "predict_proba":
        if hasattr(estimator, method):
            expected = getattr(estimator, method)(rows)
            assert_array_equal(getattr(loaded, method)(rows), expected, strict=True)
    first = path.read_bytes()
    save(loaded, path)
    assert path.read_bytes() == first


def test_open_files_are_written_and_read_from_where_they_stand(path):
    model, file = load(path), io.BytesIO()
    file.write(b"preamble")
    save(model, file)
    assert file.getvalue() == b"preamble" + path.read_bytes()
    file.seek(len(b"preamble"))
    assert_array_equal(load(file).decision_function(X), model.decision_function(X))
    assert not file.closed


def test_files_that_pack_their_bytes_are_written_and_read(path):
    model = load(path)
    with gzip.open(path, "wb") as file:
        save(model, file)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive, archive.open("m", "w") as file:
        save(model, file)
    with gzip.open(path) as first, zipfile.ZipFile(packed).open("m") as second:
        for file in first, second:
            assert_array_equal(load(file).decision_function(X), model.decision_function(X))


def test_an_open_file_gets_the_errors_that_a_path_does(path):
    with pytest.raises(ModelFileError, match=r"^the model file is truncated"):
        load(io.BytesIO(path.read_bytes()[:-1]))
    with pytest.raises(ValueError, match="binary"), open(path) as text:
        load(text)
    with pytest.raises(ValueError, match="binary"):
        save(load(path), io.StringIO())


def test_a_class_that_weights_removed_is_saved(path):
    model = SVC().fit(X, CLASSES, sample_weight=CLASSES > 0)
    save(model, path)
    assert_array_equal(load(path).predict(X), model.predict(X))


@pytest.mark.parametrize(
    "cv",
    [
        KFold(3, shuffle=True, random_state=4),
        RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=1),
        PredefinedSplit(np.arange(30) % 2),
        list(KFold(2).split(X)),
        Folds(3, repeats=2, stratified=True, seed=7),
    ],
)
def test_a_splitter_gives_the_same_folds_again(path, cv):
    save(tuned := TunedSVC(**GRID, cv=cv).fit(X, CLASSES), path)
    again = clone(load(path)).fit(X, CLASSES)
    assert_equal(again.cv_results_["split1_test_score"], tuned.cv_results_["split1_test_score"])


@pytest.mark.parametrize(
    "change", [{"stride": 2}, {"n_splits": "auto"}], ids=["unknown argument", "unknown value"]
)
def test_a_splitter_of_another_scikit_learn_is_missed_only_by_a_refit(path, change):
    save(tuned := TunedSVC(**GRID, cv=KFold(3)).fit(X, CLASSES), path)
    edit(path, lambda header: header["model"]["parameters"]["cv"]["parameters"].update(change))
    assert_array_equal(load(path).predict(X), tuned.predict(X))
    with pytest.raises(ValueError, match=rf"cv was KFold\(.*{next(iter(change))}=.*set_params"):
        load(path).fit(X, CLASSES)


def test_a_model_without_a_layout_comes_back(path):
    preparation = Preparation().fit(X)
    save(model := Model(SVC().fit(preparation.transform(X), CLASSES), preparation), path)
    assert_array_equal(load(path).decision_function(X), model.decision_function(X))


def test_version_1_brings_back_attributes_that_the_user_added(path):
    path.write_bytes((Path(__file__).parent / "kept/version-1/svr.model").read_bytes())
    edit(path, fitted(threshold_=0.25))
    assert load(path).threshold_ == 0.25
    edit(path, fitted(__class__="x"))
    with pytest.raises(ModelFileError, match="__class__"):
        load(path)


def test_a_random_state_goes_on_where_it_was(path):
    model = SVC(random_state=np.random.RandomState(3), probability=True).fit(X, CLASSES)
    save(model, path)
    assert load(path).random_state.rand() == model.random_state.rand()


def test_a_scorer_object_is_missed_only_by_a_refit(path):
    tuned = TunedSVC(**GRID, cv=2, scoring=make_scorer(matthews_corrcoef)).fit(X, CLASSES)
    save(tuned, path)
    assert_array_equal(load(path).predict(X), tuned.predict(X))
    with pytest.raises(ValueError, match=r"matthews_corrcoef.*set_params\(scoring="):
        load(path).fit(X, CLASSES)


def overlap(a, b):
    return a @ b.T


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: SVC(kernel=overlap).fit(X, CLASSES), "callable kernel overlap"),
        (SVC, "not fitted"),
        (lambda: svm.SVC().fit(X, CLASSES), "only widemargin's own"),
    ],
)
def test_what_cannot_be_saved_leaves_the_earlier_file(path, make, cause):
    earlier = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        save(make(), path)
    assert path.read_bytes() == earlier
    assert os.listdir(path.parent) == [path.name]


def test_truncation_or_a_changed_bit_anywhere_is_found(path):
    whole = path.read_bytes()
    for place in [*range(24), *range(24, len(whole), 13), len(whole) - 1]:
        path.write_bytes(whole[:place])
        with pytest.raises(ModelFileError, match="truncated"):
            load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(ModelFileError):
            load(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"widemargin model 3\nanything", "version 3, newer.*upgrade"),
        (pickle.dumps({}), "not a model file"),
        (b"widemargin model 1\n" + b"[" * 100_000 + b"\n", "corrupt"),
    ],
    ids=["newer", "pickle", "deep"],
)
def test_other_files_are_refused(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(ModelFileError, match=cause):
        load(path)


def fitted(**values):
    return lambda header: header["model"]["fitted"].update(values)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header: header["arrays"][0].update(shape=[2**39, 2**39]), "truncated"),
        (lambda header: header["arrays"][0].update(dtype="|O"), "corrupt"),
        (lambda header: header["model"].update(type="Popen"), "unknown kind of model"),
        (lambda header: header["model"]["fitted"].pop("intercept_"), "intercept_"),
        (lambda header: header["model"]["parameters"].update(colour=1), "colour"),
        (lambda header: header["model"]["parameters"].update(kernel="cubic"), "kernel"),
        (fitted(gamma_={"type": "os.system", "parameters": {}}), "unknown type"),
        (fitted(gamma_={"type": "float", "value": "nan"}), "gamma_"),
        (fitted(n_features_in_=5), "shapes"),
        (fitted(colour_="red"), "colour_"),
        (fitted(n_support_=[1, 2]), "n_support_"),
        (fitted(__class__="x"), "__class__ is not valid"),
    ],
)
def test_an_edit_under_a_mended_checksum_is_still_refused(path, change, cause):
    edit(path, lambda header: None)
    load(path)
    edit(path, change)
    with pytest.raises(ModelFileError, match=cause):
        load(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"header": true', '"header": "x"'),
        ('"name": "day"', '"name": 3'),
        ('"column": "colour"', '"column": "hue"'),
    ],
)
def test_an_edit_to_the_preparation_is_refused(path, old, new):
    path.write_bytes((Path(__file__).parent / "kept/version-1/table.model").read_bytes())
    edit(path, lambda header: header.update(json.loads(json.dumps(header).replace(old, new))))
    with pytest.raises(ModelFileError, match="inconsistent"):
        load(path)


def test_sparse_indices_out_of_range_are_refused(path):
    model = SVC().fit(sparse.csr_matrix(X), CLASSES)
    model.support_vectors_.indices[0] = 10**6
    save(model, path)
    with pytest.raises(ModelFileError, match="indices"):
        load(path)


def test_steps_that_do_not_fit_together_are_refused(path):
    path.write_bytes((Path(__file__).parent / "kept/version-1/tf-idf.model").read_bytes())
    flip = '"make_dense": false', '"make_dense": true'
    edit(path, lambda header: header.update(json.loads(json.dumps(header).replace(*flip))))
    with pytest.raises(ModelFileError, match="steps_"):
        load(path)
