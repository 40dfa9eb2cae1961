"""The idea behind kernels: classes that no line separates, parted by a plane one dimension up."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from scipy import sparse
from sklearn.utils import check_array

from widemargin.plot import style
from widemargin.plot.style import GREY
from widemargin.svm import SVC


def lift(X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Lift two features to three, and draw the linear SVM's plane between the two classes there.

    The features are standardised, and the third is x₁² + x₂². Each case's shadow lies on the floor.
    It shows the idea of a kernel, and is no picture of a model of yours.

    Parameters
    ----------
    X, y : rows of two features, and their two classes
    ax : axes that were made with `projection="3d"`

    Examples
    --------
    >>> ax = lift([[0, 0], [0, 2], [2, 0], [0, -2], [-2, 0]], ["in", "out", "out", "out", "out"])
    """
    X = check_array(X, accept_sparse=True, dtype=float)
    classes, codes = np.unique(style.one_for_each(y, X.shape[0]), return_inverse=True)
    if X.shape[1] != 2 or len(classes) != 2:
        raise ValueError(
            f"the lift needs two features and two classes, not {X.shape[1]} and {len(classes)}"
        )
    if ax is not None and ax.name != "3d":
        raise ValueError('the lift needs axes made with projection="3d"')
    X = X.toarray() if sparse.issparse(X) else X
    flat = (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    lifted = np.c_[flat, (flat**2).sum(axis=1)]
    model = SVC(kernel="linear").fit(lifted, codes)

    space = style.axes(ax, projection="3d")
    space.computed_zorder = False
    rows = style.some_rows(len(lifted))
    points, colours = lifted[rows], style.colours(2)[codes[rows]]
    low, high = points.min(axis=0) - 0.2, points.max(axis=0) + 0.2
    low[2] = -0.35 * high[2]
    space.scatter(*points[:, :2].T, low[2], c=colours, s=8, alpha=0.25, lw=0, zorder=1)
    normal, offset = model.coef_[0], model.intercept_[0]
    corners = _section(normal, offset, low, high)
    if len(corners) >= 3:
        plane = Poly3DCollection([corners], facecolors=GREY, edgecolors=GREY, alpha=0.3, zorder=3)
        space.add_collection3d(plane)
    above = (points @ normal + offset) * normal[2] > 0
    for side, layer in ((~above, 2), (above, 4)):
        space.scatter(*points[side].T, c=colours[side], s=16, lw=0, depthshade=False, zorder=layer)

    space.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(low[2], high[2]))
    space.set(xlabel="x₁", ylabel="x₂", zlabel="x₁² + x₂²")
    space.locator_params(nbins=4)
    space.view_init(elev=14, azim=-58)
    keys = [*style.class_keys(classes), (Patch(color=GREY, alpha=0.3), "boundary")]
    style.legend(space, keys, x=1.12)
    return space


def _section(normal: np.ndarray, offset: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The corners, in order, of the polygon in which a plane cuts a box."""
    box = np.array([np.where([i & 1, i & 2, i & 4], high, low) for i in range(8)])
    side = box @ normal + offset
    edges = [(i, i | bit) for i in range(8) for bit in (1, 2, 4) if side[i] * side[i | bit] < 0]
    corners = np.array(
        [(box[i] * side[j] - box[j] * side[i]) / (side[j] - side[i]) for i, j in edges]
    )
    if not edges:
        return corners
    across = np.delete(corners - corners.mean(axis=0), np.abs(normal).argmax(), axis=1)
    return corners[np.argsort(np.arctan2(*across.T))]
