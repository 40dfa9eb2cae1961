"""Columns of numbers: learning their codes for missing and their range, and holding later rows to
those and to their unit. The values that are given are never written to."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from widemargin.io import codes, numbers, units
from widemargin.io.columns import shown, some
from widemargin.io.dataset import Column, DataError
from widemargin.io.request import Request
from widemargin.text import option

_MOST_CLASSES = 20
_LARGEST_SHARE = 1.5  # past this, numbers without a unit are no fractions of 1


def learn(
    values: np.ndarray,
    names: Sequence[str],
    written: Mapping[int, Column],
    request: Request,
    trusted: Collection[int] = (),
) -> tuple[np.ndarray, list[Column]]:
    """The values with NaN for each code, and their columns with their codes and ranges.

    `written` has what typing found of some of the columns, such as their unit.
    """
    stated = tuple(request.missing)
    values = _without(values, {stated: list(range(len(names)))} if stated else {})
    low, high = extremes(values)
    is_open = np.ones(len(names), bool)
    is_open[list(trusted)] = False
    found = codes.find(values, np.where(is_open, low, 0), np.where(is_open, high, 0))
    own = {place: tuple(map(codes.spelled, found[place])) for place in found}
    if own:
        values = _without(values, _places_by_codes(own))
        low, high = extremes(values)
        _note(own, names, request, f"{option('trust', ...)} keeps a column as it is")
    columns = [
        Column(name, "number", None, None, stated, (least, most) if least <= most else None)
        for name, least, most in zip(names, low.tolist(), high.tolist(), strict=True)
    ]
    for place in {*own, *written}:
        typed = written.get(place, Column(""))
        missing = typed.missing + stated + own.get(place, ())
        columns[place] = replace(columns[place], unit=typed.unit, missing=missing)
    return values, columns


def conform(
    values: np.ndarray, known: Sequence[Column], written: Mapping[int, Column], request: Request
) -> np.ndarray:
    """Later values, as those of the `known` columns were. `written` is as for `learn`."""
    stated = tuple(request.missing)
    own = {p: column.missing + stated for p, column in enumerate(known) if column.missing or stated}
    values = _without(values, _places_by_codes(own))
    values = _without_new_codes(values, known, request)
    if with_units := {place: column.unit for place, column in written.items() if column.unit}:
        values = values.astype(float)
    for place, unit in with_units.items():
        values[:, place] = _converted(values[:, place], unit, known[place], request)
    return values


def of_labels(
    y: np.ndarray, column: Column, known: Column | None, request: Request, is_trusted: bool
) -> tuple[np.ndarray, Column]:
    """`learn` or `conform`, for labels. Among a few classes, 99 is one more."""
    values = y[:, None]
    if known and known.kind == "number":
        return conform(values, [known], {0: column}, request)[:, 0], replace(
            known, name=column.name
        )
    are_classes = len(np.unique(y[:1000])) <= _MOST_CLASSES and not np.any(y <= -99)
    trusted = [0] if is_trusted or are_classes else []
    values, [column] = learn(values, [column.name], {0: column}, request, trusted)
    return values[:, 0], column


def extremes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value, or NaN if it has none."""
    if not values.size:
        return np.full(values.shape[1], np.nan), np.full(values.shape[1], np.nan)
    # NumPy is slow along short rows, so many are laid end to end.
    width, together = values.shape[1], 1024 // values.shape[1]
    ends = []
    for pick in np.fmin, np.fmax:
        rows = values
        if 1 < together < len(values) and values.flags.c_contiguous:
            whole = len(values) // together * together
            picked = pick.reduce(values[:whole].reshape(-1, together * width)).reshape(-1, width)
            rows = np.concatenate([picked, values[whole:]])
        ends.append(pick.reduce(rows).astype(float))
    return ends[0], ends[1]


def ranges_of(columns: Sequence[Column]) -> np.ndarray:
    """The columns' low ends, and their high ends. NaN where they are not known."""
    return np.array([column.range or (np.nan, np.nan) for column in columns]).reshape(-1, 2).T


def numbers_among(spellings: Sequence[str]) -> np.ndarray:
    """Those codes that are numbers, and not words."""
    meant = numbers.parse([spelling.replace(",", ".") for spelling in spellings])
    return codes.in_any_precision(meant[np.isfinite(meant)])


def _places_by_codes(own: dict[int, tuple[str, ...]]) -> dict[tuple[str, ...], list[int]]:
    places = defaultdict(list)
    for place, spellings in own.items():
        places[spellings].append(place)
    return places


def _without(values: np.ndarray, places: dict[tuple[str, ...], list[int]]) -> np.ndarray:
    if not places:
        return values
    is_code = np.zeros(values.shape, bool)
    for spellings, own in places.items():
        is_code[:, own] = np.isin(values[:, own], numbers_among(spellings))
    return np.where(is_code, np.nan, values) if is_code.any() else values


def _without_new_codes(values: np.ndarray, known: Sequence[Column], request: Request) -> np.ndarray:
    """A code that training lacked in a column is told by the range, one value at a time."""
    low, high = ranges_of(known)
    least, most = extremes(values)
    places = np.flatnonzero(codes.are_beyond(least, low, high) | codes.are_beyond(most, low, high))
    if not places.size:
        return values
    elsewhere = numbers_among([*{code for column in known for code in column.missing}])
    own = {}
    for place in places.tolist():
        beyond = values[codes.are_beyond(values[:, place], low[place], high[place]), place]
        if (found := np.intersect1d(beyond, np.append(codes.PLAIN, elsewhere))).size:
            own[place] = tuple(map(codes.spelled, found))
    _note(own, [column.name for column in known], request)
    return _without(values, _places_by_codes(own))


def _note(
    own: dict[int, tuple[str, ...]], names: Sequence[str], request: Request, advice: str = ""
) -> None:
    columns = defaultdict(list)
    for place, spellings in own.items():
        for code in spellings:
            columns[code].append(names[place] or f"feature {place + 1}")
    for code, theirs in columns.items():
        request.note(f"took {code} as a code for missing in {some(theirs)}", advice)


def _converted(values: np.ndarray, unit: str, known: Column, request: Request) -> np.ndarray:
    name = shown(known.name)
    wanted = known.unit or units.in_name(known.name)[1]
    if wanted and units.key(wanted) == units.key(unit):
        return values
    if not (known.unit or (wanted and units.is_known(wanted))):
        if unit == "%" and _were_shares(values, known, request):
            request.note(f"read the percentages in {name} as shares of 1, as in training")
            return values / 100
        return values
    if (converted := units.converted(values, unit, str(wanted))) is not None:
        request.note(f"converted {name} from {unit} to {wanted}, as in training")
        return converted
    fault = f"{name} is in {shown(unit)}, which cannot be converted to training's {shown(wanted)}"
    if not request.force:
        raise DataError(fault)
    request.note(f"{fault}; took the numbers as they are")
    return values


def _were_shares(values: np.ndarray, known: Column, request: Request) -> bool:
    """A model without ranges took a workbook's percent cells as the shares that they store."""
    if known.range is None:
        return bool(request.like and request.like.format == "xlsx" and ".xls" in request.name)
    largest = max(map(abs, known.range))
    are_larger = np.sum(abs(values) > largest) > np.sum(abs(values) <= largest)
    return largest <= _LARGEST_SHARE and bool(are_larger)
