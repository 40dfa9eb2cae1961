"""Finding an earlier file's features and target among a later file's columns."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from widemargin.io import units
from widemargin.io.columns import objects, shown, some
from widemargin.io.dataset import Column, DataError, Layout
from widemargin.io.request import Request
from widemargin.io.selection import REPEAT, Targets, choose, distinct, named_targets, used_positions
from widemargin.io.spelling import positions
from widemargin.io.table import RawTable
from widemargin.text import counted, option


def match(table: RawTable, like: Layout, request: Request) -> tuple[list[int], Targets]:
    """The positions of an earlier file's features and targets."""
    used, targets = used_positions(table), named_targets(table, request)
    if targets and len(targets) != max(1, len(like.labels)):
        had = counted(len(like.labels), "target")
        raise DataError(f"{option('target')} names {len(targets)}, but the training data had {had}")
    if not (table.layout.header and like.header and like.columns):
        return _match_by_position(table, like, used, targets, request)

    names = distinct(table.names, request)
    columns, width = [*like.columns, *like.labels], len(like.columns)
    wanted = [column.name for column in columns]
    found = positions(objects(wanted), names).tolist()
    found[:width] = _with_repeats(found[:width], like, table, names)
    renamed = in_other_units(found, columns, table.names)
    for place, (position, unit) in renamed.items():
        found[place], table.units[position] = position, unit
    features, labels = found[:width], found[width:]
    uses, pairs = Counter(features), zip(wanted, features, strict=False)
    absent = [name for name, at in pairs if at < 0 or (uses[at] > 1 and names[at] != name)]
    for name in absent:
        if name in request.strings:  # the caller asked for it, and training may never have had it
            raise DataError(f"there is no column {shown(name)}")
    if absent:
        raise DataError(f"columns that the training data had are missing: {some(absent)}")
    counts, known = Counter(table.names), {column.name for column in like.columns}
    for position, name in enumerate(table.names):
        is_repeat = name and counts[name] > 1 and names[position] != name
        if is_repeat and name in known and position not in uses:
            first, second = table.cells([table.names.index(name), position])
            if first != second:
                raise DataError(f"two different columns are named {shown(name)}; rename one")
    if request.target is None or {*targets} == {*labels}:  # they may be named in any order
        targets = [at if at >= 0 and (targets or at not in uses) else None for at in labels]
    if extra := sorted(set(used) - {*features, *targets}):
        request.note(f"ignored columns that the model does not use: {some(table.named(extra))}")
    return features, targets


def _with_repeats(
    features: list[int], like: Layout, table: RawTable, names: list[str]
) -> list[int]:
    """The repeats of a name go by their order, since their positions differ from file to file."""
    theirs, ours = defaultdict(list), defaultdict(list)
    for position, (name, unique) in enumerate(zip(table.names, names, strict=True)):
        if name and name != unique:
            theirs[name].append(position)
    for place, column in enumerate(like.columns if theirs else ()):
        if repeat := REPEAT.fullmatch(column.name):
            ours[repeat[1]].append(place)
    paired: dict[int, int] = {}
    for name, places in ours.items():
        if len(places) == len(theirs[name]):
            paired |= dict(zip(places, theirs[name], strict=True))
    return [paired.get(place, position) for place, position in enumerate(features)]


def in_other_units(
    found: list[int], columns: Sequence[Column], names: Sequence[str]
) -> dict[int, tuple[int, str]]:
    """For columns that were not found, the position and unit of one like `weight (lb)`."""
    lacking = [place for place, position in enumerate(found) if position < 0]
    if not any(columns[at].unit or units.in_name(columns[at].name)[1] for at in lacking):
        return {}
    stems, taken, others = defaultdict(list), set(found), {}
    for position, name in enumerate(names):
        stem, unit = units.in_name(name)
        if unit and position not in taken:
            stems[stem.casefold()].append((position, unit))
    for place in lacking:
        stem, in_name = units.in_name(columns[place].name)
        wanted, candidates = columns[place].unit or in_name, stems[stem.casefold()]
        if wanted and len(candidates) == 1:
            [(position, unit)] = candidates
            if units.are_convertible(unit, wanted):
                others[place] = position, unit
    return others


def _match_by_position(
    table: RawTable, like: Layout, used: list[int], targets: Targets, request: Request
) -> tuple[list[int], Targets]:
    width = like.n_features or len(like.columns)
    if not width:
        return choose(table, request)
    if like.columns and len(like.columns) != width:
        raise DataError("a header is needed, to match the columns with the training data's")
    whole = width + max(1, len(like.targets))
    if len(table.names) == width or (len(table.names) == whole and len(used) != width):
        used = list(range(len(table.names)))
    if not targets and len(used) == whole and request.target is not False:
        position = like.target_position
        places = [-1 if position is None or like.is_series else min(position, width)]
        if like.targets:
            places = [*(like.target_positions or range(width, whole))]
        targets = [used[place] for place in places]
    features = [position for position in used if position not in targets]
    if len(features) != width:
        raise DataError(
            f"there are {len(used)} columns, but the training data had {width} besides the label"
        )
    if like.header != table.layout.header and like.columns:
        request.note("matched the columns by position, as only one of the files has a header")
    return features, targets
