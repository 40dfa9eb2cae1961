"""What a search over C and gamma found."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, NullLocator

from widemargin.plot import style
from widemargin.plot.models import search_in
from widemargin.plot.style import BLUE, FAINT, GREY, ORANGE


def grid(search: Any, ax: Axes | None = None) -> Axes:
    """Map the cross-validated score over C and gamma, and outline the chosen cell.

    A cell shows its best epsilon; other parameters are held at their chosen values. The worst
    quarter of the cells share one colour, and one that was not tried is grey.

    Parameters
    ----------
    search : a fitted `TunedSVC`, `TunedSVR` or `GridSearchCV`, or a pipeline or `Model` with one
    ax : Axes, optional

    Examples
    --------
    >>> from widemargin import train
    >>> ax = grid(train("sample:iris", folds=2))
    """
    search = search_in(search)
    cells, best = _cells(search, free=("C", "gamma"), pooled=("epsilon",))
    scores = cells.pivot_table("score", index="gamma", columns="C", aggfunc="max", dropna=False)
    ax = style.axes(ax)
    # The worst cells would otherwise use up the colours that should tell the good ones apart.
    norm = PowerNorm(2, vmin=cells["score"].quantile(0.25))
    image = ax.imshow(
        scores, origin="lower", aspect="auto", cmap="YlGnBu", norm=norm, interpolation="nearest"
    )
    ax.set_facecolor(FAINT)
    for axis, values in ((ax.xaxis, scores.columns), (ax.yaxis, scores.index)):
        ticks = range(0, len(values), -(-len(values) // 8))
        axis.set_ticks(ticks, [_short(values[tick]) for tick in ticks])
    corner = scores.columns.get_loc(best["C"]) - 0.5, scores.index.get_loc(best["gamma"]) - 0.5
    ax.add_patch(Rectangle(corner, 1, 1, fill=False, ec=ORANGE, lw=2.5, clip_on=False, zorder=5))
    bar = ax.figure.colorbar(image, ax=ax, extend="min", label=_score_name(search))
    bar.set_ticks(np.unique(norm.inverse(np.linspace(0, 1, 5))))
    bar.formatter = FuncFormatter(lambda value, _: _short(value))
    bar.outline.set_visible(False)
    bar.ax.tick_params(color=GREY, labelsize=9)
    ax.set(xlabel="C", ylabel="gamma")
    style.caption(ax, _describe(best, cells["rows"]))
    return ax


def against_C(search: Any, ax: Axes | None = None) -> Axes:
    """Draw the cross-validated score and the number of support vectors against C.

    The other parameters are held at their chosen values. The band is one standard deviation over
    the folds. Cells that were dropped on a smaller subsample are faint.

    Parameters
    ----------
    search : as for `grid`
    ax : Axes, optional

    Examples
    --------
    >>> from widemargin import train
    >>> ax = against_C(train("sample:iris", kernel="linear", folds=2))
    """
    search = search_in(search)
    cells, best = _cells(search, free=("C",))
    cells = cells[np.isfinite(cells["C"])].sort_values("C")
    # Only cells that were scored on the same rows are joined.
    runs = [
        (run, 1 if rows == cells["rows"].max() else 0.35) for rows, run in cells.groupby("rows")
    ]
    ax = style.axes(ax)
    for run, alpha in runs:
        C, score, spread = run["C"], run["score"], run["spread"]
        ax.plot(C, score, "o-", color=BLUE, ms=4, alpha=alpha)
        ax.fill_between(C, score - spread, score + spread, color=BLUE, alpha=0.12 * alpha, lw=0)
    ax.axvline(best["C"], color=GREY, lw=0.8, ls="--")
    ax.set(xscale="log", xlabel="C")
    ax.set_ylabel(_score_name(search), color=BLUE)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="y", color=FAINT)
    if cells["supports"].notna().any():
        counts = style.axes(ax.twinx())
        for run, alpha in runs:
            counts.plot(run["C"], run["supports"], "s-", color=ORANGE, ms=3.5, alpha=alpha)
        counts.set_ylim(0, 1.05 * cells["supports"].max() + 1)
        counts.set_ylabel("Support vectors in a fold", color=ORANGE)
        counts.spines["right"].set(visible=True, color=GREY)
    style.caption(ax, _describe(best, cells["rows"]))
    return ax


def _cells(
    search: Any, free: tuple[str, ...], pooled: tuple[str, ...] = ()
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The cells that differ from the chosen one only in `free` and `pooled`, and its parameters."""
    results = search.cv_results_
    metric = search.refit if getattr(search, "multimetric_", False) else "score"
    params = [{key.split("__")[-1]: value for key, value in p.items()} for p in results["params"]]
    best = params[search.best_index_]
    for name in free:
        if not isinstance(best.get(name), int | float | np.number):
            raise ValueError(f"the search chose no value of {name}")
    fixed = {name: value for name, value in best.items() if name not in free + pooled}
    cells = pd.DataFrame(params).reindex(columns=list(free)).apply(pd.to_numeric, errors="coerce")
    cells = cells.assign(
        score=results[f"mean_test_{metric}"],
        spread=results[f"std_test_{metric}"],
        supports=results.get("mean_n_support", np.nan),
        rows=results.get("n_samples", 0),
    )
    return cells[[all(p.get(k) == value for k, value in fixed.items()) for p in params]], best


def _score_name(search: Any) -> str:
    if search.scoring is None:
        return f"Cross-validated {'accuracy' if hasattr(search, 'classes_') else 'R²'}"
    name = search.refit if getattr(search, "multimetric_", False) else search.scoring
    return f"Cross-validated {name.replace('_', ' ') if isinstance(name, str) else 'score'}"


def _describe(best: dict[str, Any], rows: pd.Series) -> str:
    chosen = "Chosen: " + ", ".join(f"{name} = {_short(value)}" for name, value in best.items())
    if rows.nunique() == 1:
        return chosen
    return f"{chosen}\nScored on {rows.min():,} rows, and the best on {rows.max():,}"


def _short(value: Any) -> str:
    if isinstance(value, int | float | np.number):
        return f"{value:.0f}" if 100 <= value < 1e6 else f"{value:.3g}"
    return style.text(value)
