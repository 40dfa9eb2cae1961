"""What a model's predictions depend on."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from widemargin.plot import style
from widemargin.plot.style import BLUE, FAINT, INK

MOST_BARS = 15


def importance(ranking: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw what `explain` found: the leading columns, or the importance along a spectrum or series.

    Parameters
    ----------
    ranking : what `explain` returned
    ax : Axes, optional

    Examples
    --------
    >>> from widemargin import explain, train
    >>> ax = importance(explain(train("sample:iris", C=1, gamma=1), "sample:iris"))
    """
    ax = style.axes(ax)
    metric = "R²" if ranking.attrs.get("metric") == "r2" else "the Brier skill score"
    label = f"Fall in {metric} when shuffled"
    if "start" in ranking and ranking["start"].notna().any():
        _along(ranking.dropna(subset="start"), ax, label)
    else:
        _by_column(ranking, ax, label)
    return ax


def shares(by_column: pd.Series, ax: Axes | None = None) -> Axes:
    """The columns that a model's own values vary most with, which takes no held-out rows."""
    ax, first = style.axes(ax), by_column.nlargest(MOST_BARS)
    names = [style.text(name, 32) for name in first.index]
    _bars(ax, names, 100 * first, "Share of the variation in the model's values, %")
    if len(first) < len(by_column):
        style.caption(ax, f"The first {len(first)}")
    return ax


def _bars(ax: Axes, names: list[str], lengths: pd.Series, label: str, errors: Any = None) -> None:
    places = np.arange(len(names))
    ax.barh(places, lengths, 0.62, color=BLUE, xerr=errors, ecolor=INK)
    ax.set_yticks(places, names)
    ax.set(ylim=(len(names) - 0.4, -0.6), xlabel=label)
    ax.axvline(0, color=INK, lw=0.8)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=FAINT)


def _by_column(ranking: pd.DataFrame, ax: Axes, label: str) -> None:
    first = ranking[:MOST_BARS]
    shared = [bool(others) for others in first.get("correlated", [[]] * len(first))]
    names = [style.text(name, 32) for name in first["name"]]
    names = [f"{name} *" if star else name for name, star in zip(names, shared, strict=True)]
    _bars(ax, names, first["importance"], label, first["spread"])
    words = ["Lines are one standard error"]
    if len(ranking) > len(first):
        words.insert(0, f"The first {len(first)} of {len(ranking):,}")
    if any(shared):
        words.append("* Shuffled with correlated columns")
    style.caption(ax, ". ".join(words))


def _along(ranking: pd.DataFrame, ax: Axes, label: str) -> None:
    is_series = ranking.attrs.get("pieces") == "stretches"
    is_whole = (ranking["start"] == ranking["start"].min()) & (
        ranking["end"] == ranking["end"].max()
    )
    if not is_whole.all():  # beside its stretches, each of several channels has a row of its own
        ranking = ranking[~is_whole]
    by_channel = ranking.groupby(ranking.get("channel", np.zeros(len(ranking))), sort=False)
    channels = sorted([*by_channel][: style.MOST_KEYS], key=lambda pair: pair[0])
    for (_, rows), colour in zip(channels, style.colours(len(channels)), strict=True):
        rows = rows.sort_values("start")
        x = rows[["start", "end"]].to_numpy(float).ravel()
        y, spread = (rows[name].to_numpy().repeat(2) for name in ("importance", "spread"))
        ax.plot(x, y, color=colour, lw=1.6)
        ax.fill_between(x, y - spread, y + spread, color=colour, alpha=0.18, lw=0)
    if len(channels) > 1:
        style.legend(ax, style.class_keys([f"Channel {number:g}" for number, _ in channels]))
    ax.axhline(0, color=INK, lw=0.8)
    ax.set(xlabel="Place in the series" if is_series else "Wavelength or band")
    ax.set(ylabel=label)
    ax.grid(color=FAINT)
    piece = "stretch" if is_series else "band"
    style.caption(ax, f"Each {piece} is shuffled in turn. Shading is one standard error")
