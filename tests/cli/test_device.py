"""PyTorch's "cpu:0" takes the path of a GPU, which is tested too if there is one."""

import sys
import warnings

import numpy as np
import pytest
import scipy.sparse as sp

import widemargin
from widemargin.device import rows


@pytest.fixture
def torch():
    pytest.importorskip("array_api_compat", reason="array-api-compat is not installed")
    return pytest.importorskip("torch", reason="PyTorch is not installed")


@pytest.mark.parametrize("device", ["cpu:0", "cuda"])
def test_a_device_trains_and_predicts_as_the_processor_does(run, torch, monkeypatch, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    products, sums = [], rows.DeviceRows.sums
    monkeypatch.setattr(rows.DeviceRows, "sums", lambda *given: products.append(1) or sums(*given))
    monkeypatch.setattr(rows, "NARROW_SETS", (64, 64))
    here = run("train sample:wine --kernel rbf --probability --json -o here").json
    expected = run("predict here sample:wine").lines
    assert not products
    there = run(
        "train sample:wine --kernel rbf --probability --json -o there --device", device
    ).json
    assert products
    assert there["params"] == here["params"]
    products.clear()
    lines = run("predict there sample:wine --probability --device", device).lines
    assert len(products) == 2
    assert [line.split(",")[0] for line in lines[1:]] == expected


def test_the_learnt_kernel_uses_a_device_without_a_warning(torch, monkeypatch):
    sent, upload = [], rows.DeviceRows.upload
    monkeypatch.setattr(rows.DeviceRows, "upload", lambda *given: sent.append(1) or upload(*given))
    X = np.random.default_rng(0).normal(size=(60, 3))
    with warnings.catch_warnings(action="error"):
        model = widemargin.train(X, X[:, 0] * X[:, 1] > 0, kernel="auto", device="cpu:0")
        assert len(sent) > 100
        there = model.predict_proba(X, device="cpu:0")
    assert type(there) is np.ndarray
    np.testing.assert_allclose(there, model.predict_proba(X), atol=2e-3)


def test_only_a_device_needs_pytorch(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert run("train sample:iris -C 1 --gamma 1 -o model --device cpu").status == 0
    for command in "train missing.csv", "predict model sample:iris":
        assert "pip install 'widemargin[gpu]'" in run(command, "--device cuda").error


@pytest.mark.parametrize("name", ["cuda:99", "gpu", "meta"])
def test_a_device_that_is_not_there_is_refused(run, torch, name):
    assert f"--device {name} cannot be used" in run("train sample:iris --device", name).error


def test_a_device_does_not_go_with_a_cluster(torch):
    with pytest.raises(ValueError, match="not both"):
        widemargin.train("sample:iris", device="cpu:0", scheduler="unused")


def test_a_full_device_is_an_error_with_a_remedy(run, torch, monkeypatch):
    def full(*given, **options):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch, "index_select", full)
    assert "leave out --device" in run("train sample:iris --kernel rbf --device cpu:0").error


def test_what_stays_on_the_processor_gets_a_warning(torch):
    X, y = np.random.default_rng(0).normal(size=(30, 12)), np.arange(30) % 2
    cases = [
        (sp.csr_array(X * (X > 1)), "rbf", "sparse rows"),
        (X, "laplacian", "the laplacian kernel"),
        (X, "series", "the series kernel"),
    ]
    for data, kernel, cause in cases:
        with pytest.warns(UserWarning, match=f"device has no effect on {cause}"):
            model = widemargin.train(data, y, kernel=kernel, device="cpu:0")
        with pytest.warns(UserWarning, match=f"device has no effect on {cause}"):
            np.testing.assert_array_equal(model.predict(data, device="cpu:0"), model.predict(data))
