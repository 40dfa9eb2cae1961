"""Tools that look for scikit-learn's classes take what `to_sklearn` gives, and predict the same."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from svm.oracle import ESTIMATORS, sample, values_of

from widemargin import SVC, NuSVC, OneClassSVM, to_sklearn

pytestmark = pytest.mark.filterwarnings("ignore:.*prob[AB]_.*deprecated:FutureWarning")
every_kind = pytest.mark.parametrize(
    ("kind", "classes"), [*((kind, 2) for kind in ESTIMATORS), (SVC, 3)]
)
every_kernel = pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
NEW = sample(SVC, 30, seed=1)[0].astype(np.float32)


def fitted(kind, classes, **parameters):
    if kind in (SVC, NuSVC):
        parameters |= {"probability": True, "random_state": 0}
    if kind is NuSVC:
        parameters |= {"nu": 0.9}  # which leaves every kernel a margin
    X, y = sample(kind, 60, classes=classes)
    scaler = StandardScaler(with_mean=False)  # one class needs to lie away from the origin
    return make_pipeline(scaler, kind(precision="float64", **parameters)).fit(X + 0.5, y)


@every_kind
def test_skops_loads_it_with_nothing_to_trust(kind, classes):
    skops = pytest.importorskip("skops.io")
    model = fitted(kind, classes)
    loaded = skops.loads(skops.dumps(to_sklearn(model)))
    assert_allclose(loaded.predict(NEW), model.predict(NEW))


def test_skops_loads_our_own_class_once_it_is_trusted():
    skops = pytest.importorskip("skops.io")
    model = fitted(SVC, 3, kernel="laplacian")
    loaded = skops.loads(skops.dumps(model), trusted=["widemargin.svm.classifiers.SVC"])
    assert_array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))


def test_mlflow_saves_and_serves_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.chdir(tmp_path)
    mlflow, model = pytest.importorskip("mlflow"), fitted(SVC, 3)
    trusted = {"skops_trusted_types": ["widemargin.svm.classifiers.SVC"]}
    for folder, saved, options in ("theirs", to_sklearn(model), {}), ("ours", model, trusted):
        mlflow.sklearn.save_model(saved, folder, pip_requirements=["scikit-learn"], **options)
        assert_array_equal(mlflow.pyfunc.load_model(folder).predict(NEW), model.predict(NEW))


@every_kind
@every_kernel
def test_skl2onnx_converts_it(kind, classes, kernel):
    skl2onnx, runtime = pytest.importorskip("skl2onnx"), pytest.importorskip("onnxruntime")
    model = fitted(kind, classes, kernel=kernel)
    graph = skl2onnx.to_onnx(to_sklearn(model), NEW[:1]).SerializeToString()
    predicted, *more = runtime.InferenceSession(graph).run(None, {"X": NEW})
    assert_allclose(predicted.ravel(), model.predict(NEW), atol=1e-4)
    if kind is OneClassSVM:
        assert_allclose(more[0].ravel(), model.decision_function(NEW), atol=1e-4)
    elif more:
        found = [[row[label] for label in model.classes_] for row in more[0]]
        assert_allclose(found, model.predict_proba(NEW), atol=0.006 if classes == 2 else 1e-4)


PATCHED = """
import numpy as np, onnxruntime, pytest, skl2onnx
from sklearn.svm import SVC

X, y = np.random.default_rng(0).normal(size=(2, 30, 3)).astype("f4"), np.arange(30) % 3
graph = skl2onnx.to_onnx(model := SVC().fit(X[0], y), X[0]).SerializeToString()
assert all(onnxruntime.InferenceSession(graph).run(None, {"X": X[1]})[0] == model.predict(X[1]))
for model in SVC(multi_class="ovr"), SVC(kernel="laplacian"):
    with pytest.raises(AttributeError, match="cannot express"):
        skl2onnx.to_onnx(model.fit(X[0], y), X[0])
"""


def test_skl2onnx_takes_our_class_while_patched_but_never_converts_it_wrongly(tmp_path):
    pytest.importorskip("skl2onnx")
    pytest.importorskip("onnxruntime")
    (tmp_path / "job.py").write_text(PATCHED)
    subprocess.run([sys.executable, "-m", "widemargin", "run", tmp_path / "job.py"], check=True)


@every_kind
@every_kernel
def test_m2cgen_writes_code_for_it(kind, classes, kernel):
    m2cgen, written = pytest.importorskip("m2cgen"), {}
    svm = fitted(kind, classes, kernel=kernel)[-1]
    exec(m2cgen.export_to_python(to_sklearn(svm)), written)
    found = np.reshape([written["score"](row) for row in NEW.tolist()], (len(NEW), -1))
    assert_allclose(found, values_of(svm, NEW), atol=1e-9)
