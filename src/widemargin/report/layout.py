"""The parts of a page, and their rendering as one self-contained HTML file."""

import base64
import io
import platform
import shlex
import sys
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import jinja2
import matplotlib as mpl
import matplotlib.figure
import matplotlib.style

from widemargin import __version__
from widemargin.text import on_command_line

_LIBRARIES = ("scikit-learn", "NumPy", "SciPy", "pandas", "Matplotlib")


@dataclass(frozen=True)
class PageTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Collection[int] = ()
    marked: Collection[int] = ()
    note: str = ""


@dataclass(frozen=True)
class Figure:
    title: str
    source: str
    wide: bool
    narrow: bool = False  # three go side by side


@dataclass(frozen=True)
class Section:
    title: str
    facts: Mapping[str, str] = field(default_factory=dict)
    words: str = ""
    tables: Sequence[PageTable] = ()
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()


@dataclass(frozen=True)
class Card:
    """A model or a result at a glance."""

    title: str
    section: Section
    lead: str = ""
    leaks: Sequence[str] = ()


def figure(
    title: str,
    draw: Callable[[Any], Any],
    *,
    wide: bool = False,
    narrow: bool = False,
    height: float = 4.1,
    **axes: Any,
) -> Figure:
    """What `draw(ax)` draws, as SVG, whose text the browser sets in any script."""
    svg = io.BytesIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": "widemargin", "axes.labelsize": 9.5}
    with mpl.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas = mpl.figure.Figure(
            (3.5, 3.5) if narrow else (11 if wide else 5.4, height), layout="compressed"
        )
        draw(canvas.add_subplot(**axes))
        canvas.savefig(svg, format="svg", dpi=150, metadata=dict.fromkeys(["Date", "Creator"]))
    return Figure(
        title,
        f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}",
        wide,
        narrow,
    )


def render(
    title: str, lead: str, sections: Sequence[Section], leaks: Sequence[str] = (), method: str = ""
) -> bytes:
    """The page, ending with the method, any command and the versions. All text is escaped."""
    versions = [f"widemargin {__version__}", f"Python {platform.python_version()}"]
    page = _template("page.html.j2").render(
        title=title,
        lead=lead,
        leaks=leaks,
        method=method,
        sections=sections,
        command=shlex.join(["widemargin", *sys.argv[1:]]) if on_command_line.get() else "",
        versions=", ".join(versions + [f"{name} {version(name)}" for name in _LIBRARIES]),
    )
    return page.encode(errors="replace")  # a path in the command may not be UTF-8


def render_card(card: Card) -> str:
    """A part of a page, for a notebook. All text is escaped."""
    return _template("card.html.j2").render(vars(card)).encode(errors="replace").decode()


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("widemargin.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)
