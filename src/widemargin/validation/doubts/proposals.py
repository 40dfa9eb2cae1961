"""Other ways to split the rows. Each is proposed only if the rows that it joins are alike."""

import re
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from widemargin.engine.samples import Samples
from widemargin.io.spelling import as_text, folded
from widemargin.preparation.dates import days_since_1970
from widemargin.preparation.sources import Sources
from widemargin.validation.doubts.judge import sample_of
from widemargin.validation.doubts.points import copies, distances, near_copies, views_of

FEWEST_GROUPS, _FEWEST_UNNAMED = 5, 8
# The shares of rows that must be nearer to their mate than to another row.
_ALIKE, _IN_RUNS, _DRIFTING = 0.7, 0.75, 0.8
_ERRORS = 3.7  # standard errors
_PAIRS, _DRAWS, _MOST_COLUMNS = 500, 8, 3
_ENDS = 12  # of a wide table's numbers, only so many columns at each end can be codes or clocks
_SMALL_UNIT, _LONGEST_BLOCK = 7, 24
_DATES = ("datetime", "date", "period")
_AN_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T].*)?)?")
_A_UNIT = re.compile(
    r"(patient|subject|subj|participant|donor|person|animal|speaker|sample|specimen|batch)"
    r"[ _.-]?(id|no|nr|number|code|name)?",
    re.IGNORECASE,
)
_A_TIME = re.compile(
    r"t|(.*[ _.-])?(date|time|datetime|timestamp|year|quarter|month|week|day|hour|minute|second"
    r"|elapsed|epoch|period)s?([ _.(-].*)?",
    re.IGNORECASE,
)


class Proposal(NamedTuple):
    """Either `groups` or `times`, and the rows X in which the judge is to try them."""

    what: str
    X: Any
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    column: str | None = None
    preference: float = 1.0  # exact groups are taken before guessed ones that cost little more
    errors: float = 3.0  # the standard errors by which the judge must find the split worse


def by_copies_in(
    names: Collection[str], samples: Samples, sources: Sources | None
) -> Iterator[Proposal]:
    """Rows whose features of one column are equal. X has only the features of the `sources`."""
    if not sources or len(sources.names) == 1:
        return
    for place, name in enumerate(sources.names):
        if name in names:
            groups = copies(samples.X[:, np.flatnonzero(sources.owners == place)])
            yield Proposal(f"rows with the same {name!r}", samples.X, groups, preference=2)


def by_columns(
    table: pd.DataFrame,
    samples: Samples,
    sources: Sources | None,
    trusted: Collection[str],
    rng: np.random.Generator,
) -> Iterator[Proposal]:
    """The few columns whose codes are best recognised from the rest of a row."""
    inner, found = _inner_numbers(table), []
    for name in table.columns:
        is_named = bool(_A_UNIT.fullmatch(name))
        if name in trusted or (name in inner and not is_named):
            continue
        if (codes := _unit_codes(table[name], is_named)) is None:
            continue
        # Codes are sampled four at a time, so that each has its neighbours.
        rows = sample_of(codes // 4 if codes.max() > _PAIRS // 4 else codes, rng, _PAIRS)
        classes = samples.codes[rows]
        some, mates, beside = _triples(codes[rows], classes, rng)
        views = views_of(without(samples.X[rows], sources, name), rng)
        likeness = max(_likeness(view, some, mates, beside) for view in views)
        if likeness and table[name].dtype.kind != "O":  # along an amount, rows change by degrees
            anywhere = _others(some, classes, rng)
            likeness *= not _likeness(views[0], some, beside, anywhere, errors=1.5)
        if likeness or is_named:
            found.append((likeness + is_named, name, codes))
    for _, name, codes in sorted(found, key=lambda entry: -entry[0])[:_MOST_COLUMNS]:
        what, rest = f"rows with the same {name!r}", without(samples.X, sources, name)
        yield Proposal(what, rest, codes, column=name, preference=2)
        if _A_UNIT.fullmatch(name):  # a patient whom nothing else betrays is known by the code
            yield Proposal(what, samples.X, codes, column=name, preference=0.1)


def by_likeness(
    points: np.ndarray, samples: Samples, in_own_order: bool, rng: np.random.Generator
) -> Iterator[Proposal]:
    """Replicates that no column names, known by their quantity, their place or their distance."""
    count = len(points)
    if _is_quantity(samples):
        codes = np.unique(samples.y, return_inverse=True, axis=0)[1].ravel()
        repeats = max(_FEWEST_UNNAMED, count / _SMALL_UNIT) <= codes.max() + 1 <= 0.7 * count
        if repeats and _likeness(points, *_triples(codes, samples.codes, rng)):
            yield Proposal("rows with the same target", samples.X, codes, preference=3)
    if size := _block_size(points[: 2 * _PAIRS], samples.codes[: 2 * _PAIRS]):
        blocks = np.arange(count) // size
        yield Proposal(f"blocks of {size} lines", samples.X, blocks, preference=3)
    if points.shape[1] >= 3 and (clumps := near_copies(points, rng)) is not None:
        yield Proposal("near copies of one another", samples.X, clumps)
    rows, following = _successions(np.arange(count), samples.codes, rng)
    others = _others(rows, samples.codes, rng)
    if in_own_order and _likeness(points, rows, following, others) >= _IN_RUNS:
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        is_break = steps > np.median(distances(points, rows, others))
        if is_break.sum() >= FEWEST_GROUPS:
            yield Proposal("runs of similar lines", samples.X, np.append(0, is_break.cumsum()))


def by_dates(
    table: pd.DataFrame, samples: Samples, sources: Sources | None, rng: np.random.Generator
) -> Iterator[Proposal]:
    """Dates by which the file is sorted, and other times along which the rows wander."""
    for name, column, is_date in _clocks(table, sources):
        direction, distinct = _direction(column), column.nunique()
        is_plainly_a_time = is_date or bool(direction and _A_TIME.fullmatch(name))
        if distinct < (2 if is_plainly_a_time else len(column) / 2):
            continue
        times = column.rank(method="dense").ffill().bfill().to_numpy(float)
        if direction and times.max() < FEWEST_GROUPS:  # within a year, the lines are in order
            times = direction * np.arange(len(times), dtype=float)

        order = np.argsort(times, kind="stable")
        views = _with_y(views_of(without(samples.X, sources, name), rng)[0], samples)
        if not is_plainly_a_time:  # the target may be any curve in a dose or a duration
            views = views[:1]
        is_log = is_date and direction != 0
        if not is_log:  # along a birthday or a duration rows follow a trend, and do not wander
            along = np.vander(np.argsort(order) / len(order), 4)
            if not is_date and column.dtype.kind in "fiu":
                values = column.ffill().bfill().to_numpy(float)
                along = np.column_stack([along, (values - values.mean()) / values.std()])
            views = [view - along @ (np.linalg.pinv(along) @ view) for view in views]
        drifts = _drift(views, order, samples.codes, rng) > (0 if is_plainly_a_time else _DRIFTING)
        if drifts or is_log:
            errors = 1 if drifts and is_plainly_a_time else 2.5
            what = f"rows in the order of {name!r}"
            yield Proposal(what, samples.X, times=times, column=name, errors=errors)


def _clocks(table: pd.DataFrame, sources: Sources | None) -> Iterator[tuple[str, pd.Series, bool]]:
    """The columns that may tell the time, and whether each holds dates.

    They are dates, numbers that are named as times are, and features that only rise or only fall.
    """
    inner, features = _inner_numbers(table), set(sources.names if sources else ())
    for name, dtype in table.dtypes.items():
        if dtype.kind == "M" or (dtype.kind == "O" and infer_dtype(table[name]) in _DATES):
            yield name, table[name], True
        elif dtype.kind == "O":
            if all(_AN_ISO_DATE.fullmatch(str(cell)) for cell in table[name].dropna()[:20]):
                with suppress(ValueError):
                    yield name, pd.Series(days_since_1970(table[name])[:, 0]), True
        elif dtype.kind in "fium":
            may_count = name in features and name not in inner and _direction(table[name])
            if may_count or _A_TIME.fullmatch(name):
                yield name, table[name], False


def _inner_numbers(table: pd.DataFrame) -> set[str]:
    numeric = [name for name, dtype in table.dtypes.items() if dtype.kind in "fiu"]
    return set(numeric[_ENDS:-_ENDS])


def by_order(
    points: np.ndarray, samples: Samples, groups: np.ndarray, rng: np.random.Generator
) -> Iterator[Proposal]:
    """The file's order, if each row is like the next even where that is of another group."""
    firsts = np.sort(np.unique(groups, return_index=True)[1])
    if _drift(_with_y(points, samples), firsts, samples.codes, rng) >= _DRIFTING:
        times = np.arange(len(points), dtype=float)
        yield Proposal("rows in time order", samples.X, times=times, errors=2)


def is_sorted(table: pd.DataFrame, samples: Samples, sources: Sources | None) -> bool:
    """Whether a feature or the quantity explains the order: nearly all its steps go one way."""
    features = set(sources.names if sources else ())
    kinds = {name: dtype.kind for name, dtype in table.dtypes.items() if name in features}
    numeric = [name for name in kinds if kinds[name] in "fiub"]
    # The hour of the day nearly always rises, and sorts nothing.
    numeric = [name for name in numeric if not _A_TIME.fullmatch(name) or _direction(table[name])]
    blocks = [table[numeric].to_numpy(float, na_value=np.nan)] if numeric else []
    if _is_quantity(samples):
        blocks.append(samples.y.reshape(len(samples.y), -1))
    for name in (name for name in kinds if kinds[name] == "O"):
        codes = pd.factorize(table[name], use_na_sentinel=False)[0]
        if codes.max() < len(codes) / 2:
            blocks.append(codes[:, None])
    for values in (block[1:-1] for block in blocks):  # one odd row at an end is no sorting
        up, down = (values[1:] > values[:-1]).sum(axis=0), (values[1:] < values[:-1]).sum(axis=0)
        if np.any(np.maximum(up, down) > 9 * np.minimum(up, down)):
            return True
    return False


def codes_and_names(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Places among the sorted names, or -1. `Pat3` is `pat3`, and the text `1.10` is not `1.1`."""
    if column.dtype.kind != "O":
        return pd.factorize(column, sort=True)
    codes, spellings = pd.factorize(column)
    names = pd.Series([folded(text) or None for text in as_text(spellings)], dtype=object)
    places, distinct = pd.factorize(names, sort=True)
    return np.append(places, -1)[codes], distinct


def without(X: Any, sources: Sources | None, column: str | None) -> Any:
    """X without the features that came from the column."""
    if sources is None or column not in sources.names:
        return X
    kept = np.ones(X.shape[1], dtype=bool)
    kept[sources.features_of([sources.names.index(column)])] = False
    return X[:, kept]


def _unit_codes(column: pd.Series, is_named: bool) -> np.ndarray | None:
    """Each row's unit, if the column could hold units. A row without one is a unit by itself."""
    if column.dtype.kind == "f" and not is_named:
        values = column.to_numpy(float, na_value=0)[:_PAIRS]
        if np.any(values != values.round()):
            return None
    if column.dtype.kind == "O" and not all(isinstance(cell, Hashable) for cell in column[:_PAIRS]):
        return None
    codes, names = codes_and_names(column)
    sizes = np.bincount(codes[codes >= 0])
    if not FEWEST_GROUPS <= len(sizes) <= 0.95 * sizes.sum():
        return None
    # A category may be recognised too. Units are many and small, or numbered and of like sizes.
    are_small = sizes.mean() <= _SMALL_UNIT and len(sizes) >= 2 * _FEWEST_UNNAMED
    are_numbered = any(re.search(r"\d", str(name)) for name in names[:_PAIRS])
    are_numbered &= column.dtype.kind == "O" or len(sizes) >= _FEWEST_UNNAMED  # not grades
    spread = sizes.std() / sizes.mean()
    if not (is_named or (are_small and spread < 2) or (are_numbered and spread < 0.7)):
        return None
    return np.where(codes < 0, len(sizes) - 1 + np.cumsum(codes < 0), codes)


def _is_quantity(samples: Samples) -> bool:
    return samples.y is not None and samples.classes is None


def _likeness(
    points: np.ndarray, rows: Any, mates: Any, others: Any, errors: float = _ERRORS
) -> float:
    """How often a row is nearer to its mate than to the other row; 0 unless that is the rule."""
    signs = np.sign(distances(points, rows, others) - distances(points, rows, mates))
    if not len(rows) or signs.mean() <= errors / np.sqrt(len(rows)):
        return 0.0
    share = float(signs.mean() + 1) / 2
    return share if share >= _ALIKE else 0.0


def _drift(
    views: list[np.ndarray], order: np.ndarray, classes: np.ndarray, rng: np.random.Generator
) -> float:
    """The likeness of rows to those that follow them, in the view where it is greatest."""
    rows, following = _successions(order, classes, rng)
    others = _others(rows, classes, rng)
    return max(_likeness(view, rows, following, others) for view in views)


def _with_y(points: np.ndarray, samples: Samples) -> list[np.ndarray]:
    if not _is_quantity(samples):
        return [points]
    return [points, *(y[:, None] for y in samples.y.reshape(len(points), -1).T)]


def _direction(column: pd.Series) -> int:
    known = column.dropna()
    return known.is_monotonic_increasing - known.is_monotonic_decreasing


def _triples(codes: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows, each with one of the same code and one of the next code, all three of one class."""
    order = np.lexsort((rng.random(len(codes)), codes, classes))
    is_first = np.append(True, (np.diff(codes[order]) != 0) | (np.diff(classes[order]) != 0))
    starts, cells = np.flatnonzero(is_first), is_first.cumsum() - 1
    sizes = np.diff(starts, append=len(codes))
    places = rng.permutation(np.flatnonzero(sizes[cells] > 1))[:_PAIRS]
    cell, side = cells[places], rng.choice([-1, 1], len(places))
    kinds = np.append(classes[order[starts]], -1)
    beside = np.where(kinds[cell + side] == kinds[cell], cell + side, cell - side)
    places, cell, beside = np.array([places, cell, beside])[:, kinds[beside] == kinds[cell]]
    mates = starts[cell] + (places - starts[cell] + 1) % sizes[cell]
    return order[np.array([places, mates, starts[beside] + rng.integers(sizes[beside])])]


def _successions(order: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some of the rows in `order`, each with the next of its class."""
    order = order[np.argsort(classes[order], kind="stable")]
    places = rng.permutation(np.flatnonzero(np.diff(classes[order]) == 0))[:_PAIRS]
    return order[np.array([places, places + 1])]


def _others(rows: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Several draws of a row of the same class, for each of the rows."""
    sizes, own = np.bincount(classes), classes[rows]
    places = (sizes.cumsum() - sizes)[own] + rng.integers(sizes[own], size=(_DRAWS, len(rows)))
    return np.argsort(classes, kind="stable")[places]


def _block_size(points: np.ndarray, classes: np.ndarray) -> int:
    """The number of lines after which rows change class or take their longest steps, or 0."""
    places = np.arange(1, len(points))
    if len(points) < 2 * _FEWEST_UNNAMED:
        return 0
    steps = np.where(np.diff(classes) == 0, distances(points, places, places - 1), np.inf)
    ranks = pd.Series(steps).rank().to_numpy() / len(points) - 0.5
    sizes = np.arange(2, min(_LONGEST_BLOCK, len(points) // _FEWEST_UNNAMED) + 1)
    is_break = places % sizes[:, None] == 0
    breaks = is_break.sum(axis=1)
    errors = is_break @ ranks / np.sqrt(np.maximum(breaks * (1 - breaks / len(places)), 1) / 12)
    return int(sizes[errors.argmax()]) if errors.max() > _ERRORS else 0
