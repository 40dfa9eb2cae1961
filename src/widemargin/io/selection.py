"""Which of a table's columns are the features, and which is the target."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.io import axis, dates, header, numbers
from widemargin.io.columns import shown, some
from widemargin.io.dataset import DataError
from widemargin.io.profile import is_word
from widemargin.io.request import Request
from widemargin.io.table import RawTable
from widemargin.text import option

_SHORTEST_RUN = 4
_SPECTRAL = re.compile(
    r"(?i)(?<![a-z])(band|wave[a-z]*|wl|abs|[nµμ]m|cm.{1,2}1|1/cm|m/?z)(?![a-z])"
)
_AXIS = re.compile(r"(?i)wave.?(length|number)|raman|(nm|cm-1|m/?z|ppm)$")
REPEAT = re.compile(r"(.+) \(\d+\)")  # as `distinct` makes a name that is taken

Targets = list[int | None]  # their positions, or None for one that a file lacks


def looks_like_classes(values: Sequence[Any] | np.ndarray) -> bool:
    """Whether the values are whole numbers or words, and so few that they recur."""
    if isinstance(values, np.ndarray) and not np.all(values == np.round(values)):
        return False
    return 2 <= len(set(values)) <= max(2, min(len(values) // 2, 100))


def distinct(names: list[str], request: Request) -> list[str]:
    """The names, with a position for one that is empty or taken."""
    if "" not in names and len(set(names)) == len(names):
        return names
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        unique = name or f"column {position}"
        while unique in taken:
            unique += f" ({position})"
        taken[unique] = None
    if twins := [name for name, count in Counter(names).items() if name and count > 1]:
        request.note(f"several columns are named {some(twins)}; later ones get their position")
    return list(taken)


def used_positions(table: RawTable) -> list[int]:
    """All positions but the empty margins of a sheet, and the unnamed index that pandas writes."""
    used = [position for position in range(len(table.names)) if position not in table.aside]
    for end in (-1, 0):
        while len(used) > 1 and not (table.layout.header and table.names[used[end]]):
            position = used[end]
            if np.isfinite(table.numbers[:, position]).any() or any(table.cells([position])[0]):
                break
            used.pop(end)
    return used


def choose(table: RawTable, request: Request) -> tuple[list[int], Targets]:
    """The positions of the features and of the targets, in a file that is read for itself."""
    used = used_positions(table)
    if request.target is not None:
        targets = named_targets(table, request)
    elif table.labels:
        targets = [*table.labels]
    elif len(used) == 1:
        request.note("there is only one column, so there is no target")
        return used, []
    elif table.layout.header:
        targets = [_last_quantity(table, used, request)]
    else:
        target = _end_with_labels(table, used[0], used[-1])
        request.note(f"there is no header; took column {target + 1} as the target")
        targets = [target]
    if others := [position for position in table.labels if position not in targets]:
        request.note(f"left out the file's other labels: {some(table.named(others))}")
    no_features = {*targets, *table.labels}
    features = [position for position in used if position not in no_features]
    if table.origins is None and _looks_transposed(table, used):
        advice = f"give {option('transpose', True)}, and their labels with {option('labels', ...)}"
        request.note(f"this looks like a matrix with a sample in each column; if so, {advice}")
    if table.layout.header and len(features) > 1 and features[0] == 0 and not table.names[0]:
        request.note("skipped the first column, which has no name, as row numbers")
        del features[0]
    if not features:
        raise DataError("there is no column but the target")
    return features, targets


def named_targets(table: RawTable, request: Request) -> Targets:
    """The positions of those that the caller named."""
    positions = [position_of(table, target, request) for target in request.targets]
    if twice := [position for position, count in Counter(positions).items() if count > 1]:
        raise DataError(f"{option('target')} names {shown(table.names[twice[0]])} twice")
    return [*positions]


def _looks_transposed(table: RawTable, used: list[int]) -> bool:
    """Whether it is tall, with distinct names beside columns of numbers that are named alike."""
    rows = len(table.lines)
    if not (table.layout.header and 4 < len(used) < rows and rows >= 30):
        return False
    stems = Counter(re.sub(r"[\d\W_]", "", name) for name in table.named(used[1:]))
    are_alike = min(stems.values()) > 1 or len({*map(len, table.named(used[1:]))}) == 1
    first, last = table.named([used[0], used[-1]])
    has_names = np.isinf(table.numbers[0, used[0]]) or _AXIS.match(first)
    is_likely = header.GENES.match(first) or (are_alike and has_names)
    is_likely = is_likely and not header.is_label(last)
    return bool(is_likely and len(set(table.cells(used[:1])[0])) > 0.8 * rows)


def _last_quantity(table: RawTable, used: list[int], request: Request) -> int | None:
    """The last column. If that ends a spectrum, the last other quantity, if there is one."""
    names = table.named(used)
    run = axis.closing_run(names)
    if len(run) < _SHORTEST_RUN or _are_years(run):
        return used[-1]
    are_bare = not (run[0].prefix or run[0].suffix)
    are_wavelengths = are_bare or all(re.search(r"\d{3}", name) for name in names[-len(run) :])
    # R and pandas number any columns, from 0 or 1.
    is_named = _is_spectral(run[0]) or (are_wavelengths and run[0].number > 1)
    is_spectrum = _ends_in_spectrum(table, used, run, is_named)
    if (is_spectrum or are_wavelengths) and (target := _beside_runs(table, used)) is not None:
        name = shown(table.names[target])
        request.note(f"took {name} as the target; {option('target')} names another")
        return target
    if not is_spectrum:
        return used[-1]
    span = f"{shown(names[-len(run)])} to {shown(names[-1])}"
    advice = f"give {option('target')} to name one, or a sheet of them with {option('labels', ...)}"
    request.note(f"the columns {span} are a spectrum, so there is no target", advice)
    return None


def _is_spectral(place: axis.Place) -> bool:
    return bool(_SPECTRAL.search(f"{place.prefix} {place.suffix}"))


def _are_years(run: list[axis.Place]) -> bool:
    years = [place.number for place in run]
    are_few_or_all = len(run) < 30 or np.ptp(years) < len(run)
    return are_few_or_all and set(years) <= set(range(1900, 2101)) and not _is_spectral(run[0])


def _ends_in_spectrum(
    table: RawTable, used: list[int], run: list[axis.Place], is_named: bool
) -> bool:
    """Whether the last column is one more point of the run, by their names or by their values."""
    if not axis.is_ordered([place.number for place in run[-_SHORTEST_RUN:]]):
        return False
    columns = table.numbers[:1000][:, used[-_SHORTEST_RUN:]].T
    columns = columns.toarray() if sparse.issparse(columns) else columns
    before, last = (np.isinf(c).any() or looks_like_classes(c[~np.isnan(c)]) for c in columns[-2:])
    if is_named:
        return before or not last
    return len(run) >= 2 * _SHORTEST_RUN and not last and _move_together(columns)


def _beside_runs(table: RawTable, used: list[int]) -> int | None:
    """The last column that has a name of its own, and does more than name the rows."""
    places = map(axis.split, table.named(used))
    forms = [(place.prefix, place.suffix) if place else None for place in places]
    counts = Counter(filter(None, forms))
    others = [
        at for at, form in zip(used, forms, strict=True) if not form or counts[form] < _SHORTEST_RUN
    ]
    return next((at for at in others[::-1] if table.names[at] and not _names_rows(table, at)), None)


def _move_together(columns: np.ndarray) -> bool:
    """Whether each is nearly a copy of the one before, as neighbours in a spectrum are."""
    columns = columns[:, (abs(columns) < 1e100).all(axis=0)]
    if columns.shape[1] < 5 or not columns.std(axis=1).all():
        return False
    return bool(np.diagonal(np.corrcoef(columns), 1).min() > 0.9)


def _names_rows(table: RawTable, position: int) -> bool:
    """Whether the column is empty, or has another name, date or serial number in each row."""
    cells = [cell for cell in table.cells([position])[0] if cell]
    if len(set(cells)) < len(cells) or not cells:
        return not cells
    serial = [str(number) for number in range(len(cells) + 1)]
    is_serial = len(cells) > 9 and cells in (serial[:-1], serial[1:])
    return is_serial or is_word(cells[0]) or bool(dates.SHAPE.match(cells[0]))


def _end_with_labels(table: RawTable, first: int, last: int) -> int:
    starts, ends = table.cells([first, last])
    is_prose = 2 * sum(" " in (cell or "") for cell in ends) > len(ends)
    if is_prose and len(set(ends)) > max(len(set(starts)), len(ends) // 2):
        return first
    column = numbers.parse_spelled(starts, table.layout.decimal or ".")
    if not looks_like_classes(starts if np.isinf(column).any() else column[~np.isnan(column)]):
        return last
    raise DataError(
        "there is no header, and the labels could be in the first column or the last: give "
        f"{option('target', first + 1)} or {option('target', last + 1)}; or "
        f"{option('format', 'ucr')} if each row is a series, or {option('header', 'yes')}"
    )


def position_of(table: RawTable, target: str | int, request: Request) -> int:
    """The column that the user means, by its name or by its position from 1."""
    used = used_positions(table)
    if isinstance(target, str):
        if (position := table.find(target)) is not None:
            if re.fullmatch("[1-9][0-9]{0,6}", target) and position + 1 != int(target) <= len(used):
                other = shown(table.names[int(target) - 1])
                request.note(f"took {target} as a column's name, not as the position of {other}")
            return position
        if not re.fullmatch(r"-?[0-9]{1,9}", target):
            raise DataError(f"no column is named {shown(target)}; there are {some(table.names)}")
    number = int(target)
    if not (1 <= number <= len(table.names) or 1 <= -number <= len(used)):
        raise DataError(f"a column's position must be from 1 to {len(used)}, not {number}")
    return number - 1 if number > 0 else used[number]
