"""Names that are places along an axis, such as `Abs 1198`, `wl600` and `4000 cm-1`."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# The hyphen in "band-1" is no minus sign. Digits may be in a unit (cm-1) or a prefix (S2_400).
_NAME = re.compile(
    r"(|.*?[^\d.,]|.*?\D\.)((?:(?<![^ _=])-)?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)"
    r"(\D*?(?:cm[-−.^ _]{1,2}1|1/cm)\D?|\D*)"
)
_LONGEST = 80


class Place(NamedTuple):
    """A name in its three parts."""

    prefix: str
    number: float
    suffix: str


def split(name: str) -> Place | None:
    """The name's last number, and what stands before and after it; None if it has no number.

    Examples
    --------
    >>> split("Abs 1198.5 cm-1")
    Place(prefix='Abs ', number=1198.5, suffix=' cm-1')
    """
    if len(name) > _LONGEST or not (parts := _NAME.fullmatch(name.strip())):
        return None
    return Place(parts[1], float(parts[2].replace(",", ".")), parts[3])


def closing_run(names: Sequence[str]) -> list[Place]:
    """The last names, as far back as they differ only in their number."""
    run: list[Place] = []
    for place in map(split, reversed(names)):
        if not place or (run and (place.prefix, place.suffix) != (run[0].prefix, run[0].suffix)):
            break
        run.append(place)
    return run[::-1]


def is_ordered(values: Sequence[float] | np.ndarray) -> bool:
    """Whether the values rise throughout, or fall throughout."""
    pairs = list(pairwise(values))
    return all(a < b for a, b in pairs) or all(a > b for a, b in pairs)
