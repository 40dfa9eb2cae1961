"""The boundary, its margins, the support vectors and their slack."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.base import is_regressor
from sklearn.decomposition import PCA
from sklearn.utils import check_array

from widemargin.methods import method_of_estimator
from widemargin.model import Model, unwrapped
from widemargin.plot import style
from widemargin.plot.models import last_step
from widemargin.plot.style import GREY, INK
from widemargin.series import SeriesSVC

_WIDEST_SLICE = 1000  # features; the plane's points are dense, whatever the data is
_VISIBLE_SLACK = 0.01

Keys = list[tuple[Artist, str]]


def boundary(
    model: Any,
    X: Any,
    y: Any = None,
    ax: Axes | None = None,
    *,
    feature_names: Sequence[str] | None = None,
) -> Axes:
    """Draw a classifier or one-class model among its training data.

    With two features the picture is exact. With more and one decision function, the horizontal
    axis is that function, so the boundary, margins and slack are still exact. With more features
    and more classes, the cases are projected on their first two principal components. They lie
    off that plane, so a cross, and not the shading, marks an error.

    A grey line joins each case with slack to its own margin. Support vectors are ringed only if X
    is the training data. A `Model` is drawn on the features that reach its SVM. A regression, a
    series model and a precomputed kernel have no such picture.

    Parameters
    ----------
    model : a fitted SVM, a search over one, a pipeline that ends in one, or a `Model`
    X, y : the training data. Without `y`, cases take the colour of their prediction.
    feature_names : the axes' names, by default a data frame's columns
    ax : Axes, optional

    Examples
    --------
    >>> from widemargin import SVC
    >>> ax = boundary(SVC().fit(X := [[0, 0], [1, 1], [0, 1], [1, 0]], y := [0, 0, 1, 1]), X, y)
    """
    model = unwrapped(model)
    if isinstance(model, Model):
        if feature_names is None and (table := model.preparation.table):
            feature_names = table.feature_names
        model, X = model.estimator, model.preparation.transform(X)
    if is_regressor(model):
        raise ValueError("a regression has no boundary: use plot.predictions")
    scene = _Scene.of(model, X, y)
    ax = style.axes(ax)
    if scene.X.shape[1] == 2:
        notes, keys = _in_the_plane(ax, scene)
        names = feature_names if feature_names is not None else scene.columns
        first, second = names if names is not None else ("Feature 1", "Feature 2")
        ax.set(xlabel=style.text(first, 50), ylabel=style.text(second, 40))
    elif len(scene.classes) == 2:
        notes, keys = _along_the_decision(ax, scene)
    else:
        notes, keys = _on_principal_components(ax, scene)
    if len(scene.codes) < scene.n_cases:
        notes.append(f"A sample of {len(scene.codes):,} of the {scene.n_cases:,} cases")
    style.caption(ax, "\n".join(notes))
    names = ["outlier", "inlier"] if scene.one_class else list(scene.classes)
    style.legend(ax, style.class_keys(names) + keys)
    return ax


@dataclass(frozen=True)
class _Scene:
    """A model, and the cases to draw with it."""

    model: Any
    X: Any
    columns: Any
    classes: np.ndarray
    codes: np.ndarray
    supports: np.ndarray
    n_cases: int
    one_class: bool
    standardise: bool  # for principal components, where the columns have no common scale

    @classmethod
    def of(cls, model: Any, X: Any, y: Any) -> "_Scene":
        svm, prepared = last_step(model, X)
        if isinstance(svm, SeriesSVC):
            raise ValueError("series have no plane to draw a boundary in: use plot.series")
        if getattr(svm, "kernel", None) == "precomputed":
            raise ValueError("a precomputed kernel has no features to draw the boundary in")
        if not _is_numeric(X):  # as when a pipeline encodes categories or fills gaps
            model, X = svm, prepared
        one_class = not hasattr(svm, "classes_")
        classes = np.array([-1, 1]) if one_class else svm.classes_
        y = model.predict(X) if y is None or one_class else y
        columns, X = getattr(X, "columns", None), check_array(X, accept_sparse="csr", dtype=float)
        n = X.shape[0]
        codes = pd.Index(classes).get_indexer(style.one_for_each(y, n))
        if (codes < 0).any():
            raise ValueError(f"y holds {np.asarray(y)[codes < 0][0]}, not a class of the model")
        supports = np.zeros(n, dtype=bool)
        if _was_trained_on(svm, prepared):
            supports[svm.support_] = True
        rows = style.some_rows(n)
        kinds = one_class, method_of_estimator(svm).ignores_units and not sparse.issparse(X)
        return cls(model, X[rows], columns, classes, codes[rows], supports[rows], n, *kinds)

    def components(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """As `_principal_components`, with the origin and directions in the units of X."""
        if not self.standardise:
            return _principal_components(self.X)
        units = np.where(np.ptp(self.X, axis=0) > 0, self.X.std(axis=0), 1)
        points, origin, directions, shares = _principal_components(self.X / units)
        return points, origin * units, directions * units, shares

    @property
    def signs(self) -> np.ndarray:
        """The decision value at each case's own margin."""
        return np.zeros(len(self.codes)) if self.one_class else 2.0 * self.codes - 1

    def decide(self, X: Any) -> np.ndarray:
        return self.model.decision_function(self._named(X))

    def classify(self, X: Any) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(self.model.predict(self._named(X)))

    def with_slack(self, decisions: np.ndarray) -> np.ndarray:
        if self.one_class:
            return decisions < -_VISIBLE_SLACK * np.ptp(decisions)
        return self.signs * decisions < 1 - _VISIBLE_SLACK

    def _named(self, X: Any) -> Any:
        return X if self.columns is None else pd.DataFrame(X, columns=self.columns)


def _is_numeric(X: Any) -> bool:
    try:
        check_array(X, accept_sparse=True, dtype=float)
    except (TypeError, ValueError):
        return False
    return True


def _was_trained_on(svm: Any, X: Any) -> bool:
    """Whether the model's support vectors are the rows of X that it says they are."""
    X = check_array(X, accept_sparse="csr", dtype=float)
    if getattr(svm, "shape_fit_", (None,))[0] != X.shape[0]:
        return False
    if not np.shape(getattr(svm, "support_vectors_", []))[0]:  # as with a callable kernel
        return True
    kept = sparse.csr_array(svm.support_vectors_)
    return abs(sparse.csr_array(X[svm.support_]) - kept).max() <= 1e-6 * abs(kept).max()


def _in_the_plane(ax: Axes, scene: _Scene) -> tuple[list[str], Keys]:
    points = scene.X.toarray() if sparse.issparse(scene.X) else scene.X
    mesh = _mesh(ax, points, 300)
    if 1 / 2 < np.ptp(mesh[..., 0]) / np.ptp(mesh[..., 1]) < 3:
        ax.set_aspect("equal")
    if len(scene.classes) > 2:
        _shade(ax, mesh, scene.classify(mesh.reshape(-1, 2)), len(scene.classes))
        return [], _cases(ax, points, scene) + _mistakes(ax, points, scene)

    heights = scene.decide(mesh.reshape(-1, 2)).reshape(mesh.shape[:2])
    surface = (mesh[..., 0], mesh[..., 1], heights)
    reach = np.abs(heights).max() + 1
    ax.contourf(*surface, levels=[-reach, 0, reach], colors=style.colours(2), alpha=0.1)
    ax.contour(*surface, levels=[0], colors=INK, linewidths=1.5)
    slack, segments = scene.with_slack(scene.decide(points)), []
    for sign in np.unique(scene.signs):
        margin = ax.contour(*surface, levels=[sign], colors=INK, linewidths=0.8, linestyles="--")
        vertices = np.vstack([np.empty((0, 2)), *margin.allsegs[0]])
        if len(vertices):
            starts = points[slack & (scene.signs == sign)]
            segments += list(np.stack([starts, vertices[KDTree(vertices).query(starts)[1]]], 1))
    return [], _cases(ax, points, scene) + _line_keys(scene) + _slack(ax, segments)


def _along_the_decision(ax: Axes, scene: _Scene) -> tuple[list[str], Keys]:
    decisions = scene.decide(scene.X)
    height = scene.components()[0][:, 0]
    points = np.c_[decisions, height]
    margins = np.unique(scene.signs)
    _frame(ax, np.vstack([points, [[0, 0]], np.c_[margins, 0 * margins]]))
    for edge, colour in zip(ax.get_xlim(), style.colours(2), strict=True):
        ax.axvspan(0, edge, color=colour, alpha=0.1, lw=0)
    ax.axvline(0, color=INK, lw=1.5)
    for margin in margins:
        ax.axvline(margin, color=INK, lw=0.8, ls="--")
    slack = scene.with_slack(decisions)
    segments = list(np.stack([points, np.c_[scene.signs, height]], 1)[slack])
    ax.set(xlabel="Decision value", ylabel="First principal component")
    notes = [f"A projection of {scene.X.shape[1]:,} features, exact from left to right"]
    keys = _cases(ax, points, scene) + _line_keys(scene) + _slack(ax, segments)
    return notes if scene.X.shape[1] > 1 else [], keys


def _on_principal_components(ax: Axes, scene: _Scene) -> tuple[list[str], Keys]:
    points, origin, directions, shares = scene.components()
    mesh = _mesh(ax, points, 200 if scene.X.shape[1] < 100 else 100)
    notes = [f"A projection of {scene.X.shape[1]:,} features on their principal plane"]
    if scene.X.shape[1] <= _WIDEST_SLICE:
        plane = origin + mesh.reshape(-1, 2) @ directions
        _shade(ax, mesh, scene.classify(plane), len(scene.classes))
        notes.append("Shading is the prediction in that plane; the cases lie off it")
    ax.set_xlabel(f"First principal component ({shares[0]:.0%} of variance)")
    ax.set_ylabel(f"Second principal component ({shares[1]:.0%})")
    return notes, _cases(ax, points, scene) + _mistakes(ax, points, scene)


def _principal_components(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Coordinates, origin, directions and shares of variance; zero for a direction X lacks."""
    if sparse.issparse(X) and X.shape[1] > _WIDEST_SLICE:  # no slice will need the empty columns
        X = X[:, np.union1d(X.indices, 0)]
    if sparse.issparse(X) and (min(X.shape) <= 2 or not (X[1:] != X[:-1]).nnz):
        X = X.toarray()  # ARPACK needs more than two directions, and some variance
    found = min(2, *X.shape)
    with np.errstate(invalid="ignore"):
        pca = PCA(found, random_state=0).fit(X)
    pad = np.eye(2, found)
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    return pca.transform(X) @ pad.T, pca.mean_, pad @ pca.components_, pad @ shares


def _frame(ax: Axes, points: np.ndarray) -> None:
    spread = np.ptp(points, axis=0)
    room = np.where(spread > 0, 0.08 * spread, 1)
    low, high = points.min(axis=0) - room, points.max(axis=0) + room
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))


def _mesh(ax: Axes, points: np.ndarray, size: int) -> np.ndarray:
    """Frame the points, and return a (size, size, 2) lattice over the frame."""
    _frame(ax, points)
    lines = np.linspace(*ax.get_xlim(), size), np.linspace(*ax.get_ylim(), size)
    return np.stack(np.meshgrid(*lines), axis=-1)


def _shade(ax: Axes, mesh: np.ndarray, codes: np.ndarray, n_classes: int) -> None:
    colours = style.colours(n_classes)
    for code in np.unique(codes):
        region = (mesh[..., 0], mesh[..., 1], (codes == code).reshape(mesh.shape[:2]) * 1.0)
        ax.contourf(*region, levels=[0.5, 1.5], colors=[colours[code]], alpha=0.14)


def _dot_size(n: int) -> float:
    return float(np.clip(6000 / n, 8, 26))


def _cases(ax: Axes, points: np.ndarray, scene: _Scene) -> Keys:
    size, colours = _dot_size(len(points)), style.colours(len(scene.classes))
    ax.scatter(points[:, 0], points[:, 1], s=size, c=colours[scene.codes], lw=0, zorder=3)
    if not scene.supports.any():
        return []
    ax.scatter(
        points[scene.supports, 0], points[scene.supports, 1], s=2.4 * size, facecolors="none",
        edgecolors=INK, lw=size / 40 + 0.1, zorder=4, label="support vector",
    )  # fmt: skip
    return [(Line2D([], [], ls="", marker="o", mfc="none", mec=INK, ms=8), "support vector")]


def _mistakes(ax: Axes, points: np.ndarray, scene: _Scene) -> Keys:
    wrong = scene.classify(scene.X) != scene.codes
    if not wrong.any():
        return []
    size, (across, up) = 2 * _dot_size(len(points)), points[wrong].T
    ax.scatter(across, up, s=size, marker="x", c=INK, lw=0.8, zorder=5, label="misclassified")
    return [(Line2D([], [], ls="", marker="x", color=INK), "misclassified")]


def _line_keys(scene: _Scene) -> Keys:
    keys: Keys = [(Line2D([], [], color=INK, lw=1.5), "boundary")]
    if not scene.one_class:
        keys.append((Line2D([], [], color=INK, lw=0.8, ls="--"), "margin"))
    return keys


def _slack(ax: Axes, segments: list[np.ndarray]) -> Keys:
    if not segments:
        return []
    width = 0.8 if len(segments) < 100 else 0.3
    ax.add_collection(LineCollection(segments, colors=GREY, lw=width, zorder=2, label="slack"))
    return [(Line2D([], [], color=GREY, lw=0.8), "slack")]
