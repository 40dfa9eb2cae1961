"""The data itself."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from widemargin.plot import style
from widemargin.plot.style import FAINT
from widemargin.series.cases import is_list_of_series

_MOST_CASES = 8  # of a class


def series(X: Any, y: Any = None, ax: Axes | None = None, *, channel: int = 0) -> Axes:
    """Draw a few series of each class, a band for a class, all on one vertical scale.

    Parameters
    ----------
    X, y : (cases, length), (cases, channels, length) or a list of unequal series; their classes
    channel : which channel to draw, counted from 0
    ax : Axes, optional

    Examples
    --------
    >>> ax = series([[0, 1, 0, 1], [0, 1, 2, 3]], ["zigzag", "ramp"])
    """
    X = one_by_one(X)
    labels = np.full(len(X), "") if y is None else style.one_for_each(y, len(X))
    n_channels = len(np.atleast_2d(X[0]))
    if not 0 <= channel < n_channels:
        raise ValueError(f"channel must be from 0 to {n_channels - 1}, not {channel}")
    classes = np.unique(labels)
    bands = [
        [np.atleast_2d(X[row])[channel].astype(float) for row in _spread(labels == label)]
        for label in classes
    ]
    values = np.concatenate([case for band in bands for case in band])
    values = values[np.isfinite(values)]
    low, high = np.quantile(values, [0.001, 0.999]) if len(values) else (0, 0)

    ax = style.axes(ax)
    for place, (band, colour) in enumerate(zip(bands, style.colours(len(bands)), strict=True)):
        if place:
            ax.axhline(0.5 - place, color=FAINT, lw=0.8)
        for order, case in enumerate(band):
            height = 0.9 * (case - (low + high) / 2) / (high - low or 1) - place
            ax.plot(height, color=colour, lw=0.6 if order else 1.2, alpha=0.3 if order else 1)
    ax.set_yticks(-np.arange(len(classes)), [style.text(label) for label in classes])
    ax.set(ylim=(0.45 - len(classes), 0.55), xlabel="Position in the series")
    ax.margins(x=0)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    style.caption(ax, f"Up to {_MOST_CASES} cases in a band, which spans {low:.3g} to {high:.3g}")
    return ax


def one_by_one(X: Any) -> list[Any]:
    """The series of any batch, as a list."""
    if is_list_of_series(X):
        return list(X)
    X = X.toarray() if sparse.issparse(X) else np.asarray(X)
    if X.ndim not in (2, 3) or not X.size:
        raise ValueError(f"X must be (cases, length) or (cases, channels, length), not {X.shape}")
    return list(X)


def _spread(members: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(members)
    return rows[:: -(-len(rows) // _MOST_CASES)]
