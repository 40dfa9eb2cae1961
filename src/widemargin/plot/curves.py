"""The curves of held-out probabilities: how they rank the cases, and how true they are."""

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from widemargin.plot import style
from widemargin.plot.style import BLUE, FAINT, GREY, ORANGE
from widemargin.results.evaluation import Evaluation
from widemargin.validation.statistics import interval

_MOST_BINS, _CASES_A_BIN = 10, 20


def roc(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw the ROC curve of the held-out predictions; for more classes, each against the rest.

    Parameters
    ----------
    result : what `evaluate` returned, for classes
    ax : Axes, optional

    Examples
    --------
    >>> from widemargin import evaluate
    >>> ax = roc(evaluate("sample:iris", C=1, gamma=1, folds=2))
    """
    held_out, scores = result.held_out, result.metrics
    if held_out.strengths is None or np.isnan(scores.get("roc_auc", np.nan)):
        raise ValueError("a ROC curve needs held-out cases of two classes or more")
    sizes, binary = np.bincount(held_out.truth), "sensitivity" in scores
    largest = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), style.MOST_KEYS)]
    drawn = np.array([1]) if binary else np.sort(largest)
    ax = _square(ax, "1 − specificity", "Sensitivity")
    for place, colour in zip(drawn, style.colours(len(drawn)), strict=True):
        false, true, _ = roc_curve(held_out.truth == place, held_out.ranking[:, place])
        ax.plot(false, true, color=colour, lw=1.6)
    names = held_out.names[drawn]
    if binary:
        ax.plot(1 - scores["specificity"], scores["sensitivity"], "o", color=ORANGE, ms=7)
        words = (
            f"AUC {scores['roc_auc']:.3f} for {style.text(names[0], 14)}. The dot is the cut-off"
        )
    else:
        style.legend(ax, style.class_keys(names))
        words = f"Each class against the rest. Mean AUC {scores['roc_auc']:.3f}"
    style.caption(ax, words)
    return ax


def calibration(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw how often cases had a class, against the held-out probability that they were given.

    With two classes that is the positive one, and with more each case's likeliest. Neighbouring
    bins are joined until each has 20 cases, or two are left.

    Parameters
    ----------
    result : what `evaluate` returned, for classes
    ax : Axes, optional

    Examples
    --------
    >>> from widemargin import evaluate
    >>> ax = calibration(evaluate("sample:iris", C=1, gamma=1, folds=2))
    """
    held_out, binary = result.held_out, "sensitivity" in result.metrics
    if held_out.strengths is None or not held_out.calibrated:
        raise ValueError("a calibration curve needs the probabilities of classes")
    places = np.ones_like(held_out.truth) if binary else held_out.strengths.argmax(axis=1)
    given, had = held_out.strengths[np.arange(len(places)), places], held_out.truth == places
    name = style.text(held_out.names[1])
    ax = _square(
        ax,
        f"Probability of {name if binary else 'the likeliest class'}",
        f"Share that were {name if binary else 'of that class'}",
    )
    count = np.clip(len(given) // _CASES_A_BIN, 3, _MOST_BINS)
    bins = _with_enough_cases(np.minimum(given * count, count - 1).astype(int))
    points = []
    for rows in (bins == k for k in np.unique(bins)):
        points.append([given[rows].mean(), had[rows].mean()])
        ends = interval(had[rows], held_out.fold, held_out.units[rows])
        ax.vlines(points[-1][0], *ends, color=BLUE, lw=4, alpha=0.25)
    ax.plot(*np.transpose(points), "o-", color=BLUE, ms=5, lw=1.2)
    style.caption(ax, "The diagonal is ideal. Bars are 95% intervals")
    return ax


def _with_enough_cases(bins: np.ndarray) -> np.ndarray:
    """The smallest bin joins its smaller neighbour, while its share would be mostly chance."""
    while True:
        _, bins, sizes = np.unique(bins, return_inverse=True, return_counts=True)
        smallest = sizes.argmin()
        if sizes[smallest] >= _CASES_A_BIN or len(sizes) <= 2:
            return bins
        neighbours = [k for k in (smallest - 1, smallest + 1) if 0 <= k < len(sizes)]
        bins[bins == smallest] = min(neighbours, key=sizes.item)


def _square(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = style.axes(ax)
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    ax.grid(color=FAINT)
    return ax
