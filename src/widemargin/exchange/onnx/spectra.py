"""The corrections of spectra, as `preparation/spectra.py` makes them."""

import numpy as np
import scipy.sparse as sp
from scipy.signal import savgol_filter

from widemargin.exchange.onnx.graph import INT64, Value, inexpressible
from widemargin.exchange.onnx.matrices import products
from widemargin.preparation.spectra import Spectra


def corrected(x: Value, spectra: Spectra) -> Value:
    """A row without any value stays so."""
    width, references = len(spectra.columns), iter(spectra.references)
    x = _filled(x, width)
    is_flat = x.graph.value(False)
    for step in spectra.steps:
        is_flat = is_flat.op("Or", abs(x - x.take([0])).sum().op("Equal", 0.0))
        match step.split(":"):
            case ["snv"]:
                centred = _centred(x)
                variances = (centred * centred).sum() / (width - 1.0)
                x = _divided(centred, variances.op("Sqrt"), is_flat)
            case ["msc"]:
                level = (reference := next(references)).mean()
                centred, shape = _centred(x), reference - level
                slopes = centred @ (shape[:, None] / (shape @ shape or 1))
                x = _divided(centred, slopes, is_flat) + level
            case ["savgol", *settings]:
                x = products(x, _savgol_matrix(width, *map(int, settings)))
            case _:
                raise inexpressible(f"the correction {step}")
    return x


def _filled(x: Value, width: int) -> Value:
    """Each gap on the line between its known neighbours, or level with the only one."""
    graph, places, missing = x.graph, np.arange(width), x.op("IsNaN")
    known = missing.op("Not").cast(INT64)
    keys = missing.where(places + width, places)
    _, known_first = graph.node("TopK", [keys, [width]], 2, axis=1, largest=False)
    so_far = known.op("CumSum", 1)
    left, right = (
        known_first.op("GatherElements", rank.op("Min", known.sum() - 1).op("Max", 0), axis=1)
        for rank in (so_far - 1, so_far)
    )
    low, high = (x.op("GatherElements", side, axis=1) for side in (left, right))
    slope = (high - low) / (right - left).op("Max", 1).cast()
    return missing.where(slope * (places - left).cast() + low, x)


def _centred(x: Value) -> Value:
    return x - x.op("ReduceMean", [1])


def _divided(centred: Value, scales: Value, is_flat: Value) -> Value:
    return centred / is_flat.op("Or", scales.op("Equal", 0.0)).where(np.inf, scales)


def _savgol_matrix(width: int, window: int, order: int, derivative: int) -> sp.csr_array:
    """The filter is linear. Near an end, a point takes its own row of the first or last window."""
    within = savgol_filter(np.eye(window), window, order, derivative, axis=0)
    places = np.arange(width)
    starts = np.clip(places - window // 2, 0, width - window)
    columns, ends = starts[:, None] + np.arange(window), np.arange(width + 1) * window
    return sp.csr_array((within[places - starts].ravel(), columns.ravel(), ends), (width, width))
