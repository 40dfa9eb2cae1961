"""Whether a table's columns are the points of a spectrum, so that their order means something."""

from typing import Any

import numpy as np

from widemargin.engine import sparse as sp

_FEWEST_NAMED, _FEWEST_MEASURED, _ROWS_LOOKED_AT = 10, 30, 200
# The most roughness, by what the names say. Near-infrared and Raman spectra have under 0.01, and
# images, whose pixels are only counted, over 0.06.
_ROUGHEST_UNNAMED, _ROUGHEST_NAMED = 0.025, 0.25


def is_spectrum(X: Any, positions: np.ndarray | None = None) -> bool:
    """Whether each column of X is far more like the next than like a distant one.

    `positions` are the rising or falling numbers in the columns' names, if they have such. Those
    that count from 0 or 1, as x1, x2, x3 do, say nothing. Others in steps of 1 lower the evidence
    needed. Any other step is that of an instrument, and is enough: a mass spectrum's peaks are in
    order, though no two are alike.
    """
    roughest = _ROUGHEST_UNNAMED
    if positions is not None and len(positions) >= _FEWEST_NAMED:
        if abs(np.median(np.diff(positions))) != 1:
            return True
        if positions.min() not in (0, 1):
            roughest = _ROUGHEST_NAMED
    return not sp.issparse(X) and _roughness(X) < roughest


def _roughness(X: np.ndarray) -> float:
    """How much standardised neighbours differ, over how much columns a third of the way apart do.

    It is about 1 if their order means nothing, and 1 if too few of them vary to tell.
    """
    Z = X[:: len(X) // _ROWS_LOOKED_AT + 1]
    Z = Z[:, np.ptp(Z, axis=0) > 0]
    if Z.shape[1] < _FEWEST_MEASURED:
        return 1.0
    Z = Z - Z.mean(axis=0)
    Z /= np.abs(Z).max(axis=0)  # so that no square overflows or vanishes
    Z /= Z.std(axis=0)
    near, far = (np.median((Z[:, lag:] - Z[:, :-lag]).var(axis=0)) for lag in (1, Z.shape[1] // 3))
    return float(near / far) if far > 1e-20 else 1.0
