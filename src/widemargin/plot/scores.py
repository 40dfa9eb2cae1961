"""How well predictions match the truth."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from widemargin.plot import style
from widemargin.plot.style import BLUE, FAINT, GREY, INK, ORANGE
from widemargin.results.comparison import Comparison
from widemargin.targets.metrics import is_percentage, shown, title_of

_MOST_COUNTS = 16  # classes, beyond which the cells are too small to write in
_MOST_TICKS = 40


def confusion(y_true: Any, y_pred: Any, ax: Axes | None = None) -> Axes:
    """Draw the confusion matrix: counts, shaded by their share of the true class.

    Parameters
    ----------
    y_true, y_pred : the actual and the predicted class of each case
    ax : Axes, optional

    Examples
    --------
    >>> ax = confusion(["ill", "well", "well"], ["ill", "ill", "well"])
    """
    n = len(y_true)
    both = np.r_[style.one_for_each(y_true, n, "y_true"), style.one_for_each(y_pred, n, "y_pred")]
    classes, codes = np.unique(both, return_inverse=True)
    k = len(classes)
    if k > 1000:
        raise ValueError(f"{k:,} classes are too many to draw; for regression use plot.predictions")
    counts = np.bincount(codes[:n] * k + codes[n:], minlength=k * k).reshape(k, k)
    return counted_confusion(classes, counts, ax)


def counted_confusion(classes: Any, counts: Any, ax: Axes | None = None) -> Axes:
    """`confusion`, from a row of counts for each actual class."""
    k, counts = len(classes), np.asarray(counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    ax = style.axes(ax)
    ax.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1.15, interpolation="nearest")
    if k <= _MOST_COUNTS:
        for row, column in zip(*np.nonzero(counts), strict=True):
            ax.text(
                column, row, str(counts[row, column]), ha="center", va="center",
                color="white" if shares[row, column] > 0.45 else INK,
                fontsize=min(11, 330 / k / (len(str(counts.max())) + 1)),
            )  # fmt: skip
    ticks = range(0, k, -(-k // _MOST_TICKS))
    names = [style.text(classes[tick], 18) for tick in ticks]
    size = min(9, 220 / len(names))
    crowded = max(map(len, names)) * len(names) * size > 300
    slant = {"rotation": 45 if k <= _MOST_COUNTS else 90, "ha": "right", "va": "center"}
    ax.set_xticks(ticks, names, size=size, rotation_mode="anchor", **(slant if crowded else {}))
    ax.set_yticks(ticks, names, size=size)
    ax.tick_params(length=0, pad=6)
    ax.spines[:].set_visible(False)
    ax.set(xlabel="Predicted class", ylabel="True class")
    style.caption(ax, f"{np.trace(counts):,} of {counts.sum():,} correct")
    return ax


def predictions(y_true: Any, y_pred: Any, ax: Axes | None = None) -> Axes:
    """Draw a regression's predictions against the true values.

    Parameters
    ----------
    y_true, y_pred : the actual and the predicted value of each case
    ax : Axes, optional

    Examples
    --------
    >>> ax = predictions([1, 2, 3], [1.2, 1.9, 3.1])
    """
    n = len(y_true)
    rows = style.some_rows(n)
    true = style.one_for_each(y_true, n, "y_true")[rows].astype(float)
    predicted = style.one_for_each(y_pred, n, "y_pred")[rows].astype(float)
    ax = style.axes(ax)
    ax.scatter(true, predicted, s=16, color=BLUE, alpha=0.55, lw=0)
    ends = [min(true.min(), predicted.min()), max(true.max(), predicted.max())]
    ax.plot(ends, ends, color=INK, lw=0.8)
    ax.set(xlabel="True value", ylabel="Predicted value", aspect="equal")
    ax.grid(color=FAINT)
    if len(rows) < n:
        style.caption(ax, f"A sample of {len(rows):,} of the {n:,} cases")
    return ax


def distribution(predicted: np.ndarray, ax: Axes | None = None) -> Axes:
    """How often each answer was given, where there are no labels to hold them against."""
    ax = style.axes(ax)
    if predicted.dtype.kind == "f":
        ax.hist(predicted, bins=20, color=BLUE)
        ax.set(xlabel="Predicted value", ylabel="Rows")
        return ax
    classes, counts = np.unique(predicted, return_counts=True)
    first = np.argsort(-counts, kind="stable")[: style.MOST_KEYS]
    ax.barh(range(len(first)), counts[first], 0.62, color=BLUE)
    ax.set_yticks(range(len(first)), [*map(style.text, classes[first])])
    ax.set(ylim=(len(first) - 0.4, -0.6), xlabel="Rows")
    if len(first) < len(classes):
        style.caption(ax, f"The commonest {len(first)} of {len(classes):,}")
    return ax


def comparison(result: Comparison, ax: Axes | None = None) -> Axes:
    """Draw what `compare` found: each method's score with its 95% interval, best first.

    Parameters
    ----------
    result : what `compare` returned
    ax : Axes, optional

    Examples
    --------
    >>> from widemargin import compare
    >>> ax = comparison(compare("sample:iris", rivals=["knn"], folds=2))
    """
    ranked = sorted(result.results, key=lambda row: -row.score)
    in_percent = is_percentage(result.metric)
    unit = 100 if in_percent else 1
    ax = style.axes(ax)
    ax.axvline(unit * result["svm"].score, color=BLUE, lw=0.8, ls="--")
    above = offset_copy(ax.transData, ax.figure.figure, y=6, units="points")
    for place, row in enumerate(ranked):
        colour = {None: BLUE, "better": ORANGE}.get(row.verdict, GREY)
        filled = row.verdict != "no clear difference"
        score = unit * row.score
        ax.hlines(place, *(unit * end for end in row.interval), color=colour, lw=5, alpha=0.3)
        ax.plot(score, place, "o", ms=8, mec=colour, mew=1.5, mfc=colour if filled else "white")
        ax.text(
            score, place, f"{score:.1f}" if in_percent else shown(result.metric, score),
            transform=above, ha="center", va="bottom", fontsize=9, color=INK,
            bbox={"fc": "white", "ec": "none", "pad": 0.5},
        )  # fmt: skip
    ax.set_yticks(range(len(ranked)), [row.title for row in ranked], size=10)
    title = "Percentage correct" if result.metric == "accuracy" else title_of(result.metric)
    ax.set(ylim=(len(ranked) - 0.5, -0.8), xlabel=f"{title}, with its 95% interval")
    ax.set_xticks([tick for tick in ax.get_xticks()[1:-1] if 0 <= tick <= 100 or not in_percent])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=FAINT)
    style.caption(ax, "A hollow mark is not significantly different from the SVM")
    return ax
