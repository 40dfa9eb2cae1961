"""The corrections of spectra, as `preparation/spectra.py` makes them."""

import numpy as np

from widemargin.exchange.onnx.graph import INT64, Value, inexpressible
from widemargin.exchange.onnx.matrices import products
from widemargin.preparation.spectra import Spectra


def corrected(x: Value, spectra: Spectra) -> Value:
    """A row without any value stays so."""
    width, references = len(spectra.columns), iter(spectra.references)
    x = _filled(x, spectra)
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
            case ["savgol", *_]:
                x = products(x, spectra.filter(step))
            case _:
                raise inexpressible(f"the correction {step}")
    return x


def _filled(x: Value, spectra: Spectra) -> Value:
    """Each gap on the line between its known neighbours, or level with the one in its stretch."""
    width = len(spectra.columns)
    graph, places, missing = x.graph, np.arange(width), x.op("IsNaN")
    known = missing.op("Not").cast(INT64)
    keys = missing.where(places + width, places)
    _, known_first = graph.node("TopK", [keys, [width]], 2, axis=1, largest=False)
    so_far = known.op("CumSum", 1)
    left, right = (
        known_first.op("GatherElements", rank.op("Min", known.sum() - 1).op("Max", 0), axis=1)
        for rank in (so_far - 1, so_far)
    )
    stretches = np.searchsorted(spectra.cuts, places, "right")
    has_left, has_right = (
        graph.value(stretches).op("Gather", side).op("Equal", stretches) for side in (left, right)
    )
    left = has_right.op("And", has_left.op("Not")).where(right, left)
    right = has_left.op("And", has_right.op("Not")).where(left, right)
    low, high = (x.op("GatherElements", side, axis=1) for side in (left, right))
    start, end = (graph.value(spectra.places).op("Gather", side) for side in (left, right))
    slope = (high - low) / left.op("Equal", right).where(1.0, end - start)
    return missing.where(slope * (spectra.places - start) + low, x)


def _centred(x: Value) -> Value:
    return x - x.op("ReduceMean", [1])


def _divided(centred: Value, scales: Value, is_flat: Value) -> Value:
    return centred / is_flat.op("Or", scales.op("Equal", 0.0)).where(np.inf, scales)
