"""What the plots share: colours, axes, legends, and users' text kept as text."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

INK, GREY, FAINT = "#1f2933", "#6b7785", "#e3e7ec"
BLUE, ORANGE = "#1f6fb5", "#e07b1a"
_CLASSES = [
    BLUE, ORANGE, "#1b9e77", "#c8475f", "#8565c4", "#56b4e9", "#8c6239", "#dd8ac0", "#a6a818",
    "#5f6b77",
]  # fmt: skip

MOST_POINTS = 1500
MOST_KEYS = 12


def axes(ax: Axes | None, **subplot: Any) -> Any:
    """`ax`, or new axes, with a light frame."""
    if ax is None:
        from matplotlib import pyplot  # chooses a back end, which a report has no use for

        ax = pyplot.figure(layout="constrained").add_subplot(**subplot)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def colours(n: int) -> np.ndarray:
    """One RGBA row for each of n classes."""
    if n <= len(_CLASSES):
        return mpl.colors.to_rgba_array(_CLASSES[:n])
    return mpl.colormaps["turbo"](np.linspace(0.03, 0.97, n))


def text(value: Any, longest: int = 24) -> str:
    """A label as Matplotlib will show it letter for letter: one short line, and never a formula."""
    line = "".join(c if c.isprintable() else " " for c in str(value))
    if len(line) > longest:
        line = f"{line[: longest // 2]}…{line[1 - longest // 2 :]}"
    return line.replace("$", r"\$")


def caption(ax: Axes, words: str) -> None:
    """Say above the axes what a reader must know to read them rightly."""
    ax.set_title(words, loc="left", fontsize=9, color=GREY)


def class_keys(classes: Sequence[Any] | np.ndarray) -> list[tuple[Artist, str]]:
    """Legend entries for the classes, or none where they are too many to tell apart."""
    if len(classes) > MOST_KEYS:
        return []
    return [
        (Line2D([], [], ls="", marker="o", color=colour), text(label))
        for label, colour in zip(classes, colours(len(classes)), strict=True)
    ]


def legend(ax: Axes, keys: Sequence[tuple[Artist, str]], x: float = 1.0) -> None:
    """Put a legend to the right of the axes."""
    if not keys:
        return
    box = ax.legend(
        [handle for handle, _ in keys], ["label"] * len(keys),
        loc="upper left", bbox_to_anchor=(x, 1), frameon=False, fontsize=9, handlelength=1.4,
    )  # fmt: skip
    # Set afterwards, as a legend drops the labels that start with an underscore.
    for entry, (_, label) in zip(box.get_texts(), keys, strict=True):
        entry.set_text(label)


def some_rows(n: int) -> np.ndarray:
    """Every row, or as many as can be seen, in a fixed shuffle so that no class hides another."""
    return np.random.default_rng(0).permutation(n)[:MOST_POINTS]


def one_for_each(y: Any, n: int, name: str = "y") -> np.ndarray:
    """`y` as an array, checked to hold one value for each of n cases."""
    y = np.asarray(y)
    if not n:
        raise ValueError("there are no cases to draw")
    if y.shape != (n,):
        raise ValueError(f"{name} must hold one value for each of the {n} cases, not {y.shape}")
    return y
