"""Numbers that stand for a missing value, such as -999."""

from typing import Any, NamedTuple

import numpy as np

_FILL_VALUE = 1e20  # and beyond, as in netCDF


def in_any_precision(codes: Any) -> np.ndarray:
    """The numbers, and what float32 makes of them, where that is near no other number."""
    exact = np.array(codes, float)
    with np.errstate(over="ignore"):
        rounded = exact.astype(np.float32).astype(float)
    rounded = rounded[np.isfinite(rounded)]
    return np.union1d(exact, rounded[(rounded % 1 != 0) | (np.abs(rounded) >= _FILL_VALUE)])


_NINES = [f"{'9' * k}{end}" for k in range(2, 11) for end in ("", ".9", ".99", ".999")]
_OF_LOGGERS = ["-999.25", "-6999", "-7999", "-32767", "-32768"]
# These are hardly ever measured, so one far from the rest is enough.
PLAIN = in_any_precision([*(f"-{nines}" for nines in _NINES), *_NINES[5:], *_OF_LOGGERS])
_IN_SURVEYS = ["77", "88", *(digit * k for digit in "12345678" for k in range(3, 9))]
_IN_SURVEYS += [f"{'9' * k}{last}" for k in range(1, 8) for last in "678"]
_REPEATED_DIGITS = in_any_precision([-9, *_NINES, *_IN_SURVEYS, *(f"-{n}" for n in _IN_SURVEYS)])
_ROUND = -np.outer(np.arange(1, 10), 10.0 ** np.arange(7)).ravel()
_ALL = np.unique(np.concatenate([PLAIN, _REPEATED_DIGITS, _ROUND, [32767, 65535]]))

_MOST_AT_ONE_END, _FEW_COLUMNS, _MANY_REPEATS = 4, 200, 5
_FIRST_LOOK = 4000  # rows
_ABOVE = 1.5  # times their range, for a positive code: skewed amounts have long tails
_FEWEST_LEVELS = 10  # among fewer, a round number may be a setting, as -80 is of a freezer
# How many times as far from the other values a code is, as those are from one another.
_APART, _ISOLATED, _REMOTE = 3, 10, 30


class _Suspect(NamedTuple):
    value: float
    is_certain: bool  # by its own column; else it is a code only if it is one in another


def find(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> dict[int, list[float]]:
    """The codes of each column that has any. `low` and `high` are the columns' extremes.

    A code looks like one, recurs, and lies far beyond the column's other values.
    """
    repeats = 2 if len(low) <= _FEW_COLUMNS else 3  # among many columns, a pair comes by chance
    suspects: dict[int, list[_Suspect]] = {}
    for ends in low, high:
        places = np.flatnonzero(look_like_codes(ends))
        if len(values) > 2 * _FIRST_LOOK:  # a sample, with the extremes, rules most columns out
            some = np.vstack([values[:: len(values) // _FIRST_LOOK], low, high])
            places = np.array([at for at in places if _suspects(some[:, at], repeats)], int)
        recur = np.sum(values[:, places] == ends[places], axis=0) >= repeats
        for place in places[recur | np.isin(ends[places], PLAIN)].tolist():
            suspects[place] = _suspects(values[:, place], repeats)
    certain = [each.value for found in suspects.values() for each in found if each.is_certain]
    codes = {}
    for place in np.flatnonzero(np.isin(low, certain) | np.isin(high, certain)).tolist():
        found = suspects.get(place) or _suspects(values[:, place], repeats)
        codes[place] = [each.value for each in found if each.value in certain]
    return {place: found for place, found in codes.items() if found}


def spelled(code: float) -> str:
    """Without the digits that float32 adds."""
    short = np.float32(code) if abs(code) < 1e38 and float(np.float32(code)) == code else code
    return str(int(code)) if code % 1 == 0 and abs(code) < _FILL_VALUE else str(short)


def are_beyond(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whether each value is so far outside a known range that, looking like a code, it is one."""
    reach = 2 * (high - low)
    return (values > high + reach) | (values < low - reach) | ((values < 0) & (low >= 0))


def look_like_codes(values: np.ndarray) -> np.ndarray:
    return np.isin(values, _ALL) | (np.abs(values) >= _FILL_VALUE)


def _suspects(column: np.ndarray, fewest_repeats: int) -> list[_Suspect]:
    levels, counts = np.unique(column[~np.isnan(column)].astype(float), return_counts=True)
    looks = look_like_codes(levels)
    below, above = (_run(end) for end in (looks, looks[::-1]))
    # One code must not hide another, so the spread is taken without any.
    is_usual = np.ones(len(levels), bool)
    is_usual[:below] = is_usual[len(levels) - above :] = False
    usual = levels[is_usual | (np.abs(levels) < 9)]
    if len(usual) < 2:
        return []
    spread, found = np.ptp(usual), []
    for ends, times, count in (levels, counts, below), (levels[::-1], counts[::-1], above):
        # The values from the end up to a gap go together, as -999 and -998 do.
        for size in range(min(count, len(ends) - 2), 0, -1):
            inner, nearest = ends[size - 1], ends[size]
            gap = abs(nearest - inner)
            isolation = gap / spread * np.sqrt(len(usual) - 1)
            if inner < 0 <= nearest:  # the only negative values, which chance may also bring
                is_usual_code = inner == -1 or inner in PLAIN or times[size - 1] >= _MANY_REPEATS
                spacings = gap / np.median(np.diff(usual)) if is_usual_code else 0
                isolation = max(isolation, _APART, spacings)
            if isolation < _APART or (inner > 0 and gap < _ABOVE * spread):
                continue
            is_certain = any(
                _is_a_code(value, repeats >= fewest_repeats, isolation, len(usual))
                for value, repeats in zip(ends[:size], times, strict=False)
            )
            found += [_Suspect(value, is_certain) for value in ends[:size].tolist()]
            if is_certain:
                break
    return list({suspect.value: suspect for suspect in found}.values())


def _run(flags: np.ndarray) -> int:
    return int(np.cumprod(flags[:_MOST_AT_ONE_END]).sum())


def _is_a_code(value: float, recurs: bool, isolation: float, levels: int) -> bool:
    if value in PLAIN:
        return isolation >= (_ISOLATED if recurs else _REMOTE)
    is_setting = value not in _REPEATED_DIGITS and levels < _FEWEST_LEVELS
    return recurs and isolation >= _ISOLATED and not is_setting
