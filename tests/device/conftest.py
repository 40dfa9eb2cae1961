"""Each test runs on every library and device that is here."""

import array_api_strict
import pytest

from widemargin.device import rows


def strict(values):
    """Any stray copy from this device to NumPy is an error."""
    return array_api_strict.asarray(values, device=array_api_strict.Device("device1"))


@pytest.fixture(params=["strict", "torch", "torch-cuda", "cupy"])
def put(request, monkeypatch):
    """Puts values on a device. Small data then takes rounds and tiles, as large data does."""
    monkeypatch.setattr(rows, "NARROW_SETS", (48, 48))
    monkeypatch.setattr(rows, "WIDE_SETS", (48, 48))
    monkeypatch.setattr(rows, "TILE_VALUES", 2**14)
    pytest.importorskip("numpy", "2.1")
    if request.param == "strict":
        return strict
    pytest.importorskip("array_api_compat", reason="array-api-compat is not installed")
    if request.param == "cupy":
        return pytest.importorskip("cupy", reason="CuPy is not installed").asarray
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    if request.param == "torch":  # NumPy cannot read a tensor with a gradient: it is as on a device
        return lambda values: torch.tensor(values, requires_grad=values.dtype.kind == "f")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    return lambda values: torch.tensor(values, device="cuda")
