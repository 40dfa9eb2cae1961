"""Columns that give the answer away, and that no way of splitting the rows would mend."""

import re
from collections.abc import Container

import numpy as np
import pandas as pd
from scipy import special, stats

from widemargin.engine.samples import Samples
from widemargin.io.spelling import as_text, positions
from widemargin.validation.screening.columns import (
    ROWS_OF_EACH_CLASS,
    SampledColumns,
    filled,
    places_in_class,
    words_of,
)

_FEWEST_ROWS = 30
_CHANCE = 1e-6  # that any column of the table would match as well by luck
_SLIPS = 0.01  # the share of rows that may be mistyped
_FEWEST_LEVELS = 5  # of a rounded quantity
_MOST_WITH_GAPS = 100  # in more columns of numbers, a gap is a reading: "not detected"

_UNIT = r"(time|duration|days|weeks|months|years|yrs)"
_TIME = re.compile(r"(?i)time|dur|day|week|month|y(ea)?r|surv|follow|tte|^(os|pfs|dfs|rfs|t)$")
_PLAIN_TIME = re.compile(rf"(obs\w* )?({_UNIT}|t)( (in )?{_UNIT})?( observed)?")
_FOLLOW_UP = re.compile(
    rf"(.* )?(follow ?up|fu|surv|survival|survived|os|pfs|dfs|rfs|dss|efs|event) ?{_UNIT}( .*)?"
    rf"|(.* )?{_UNIT} (of |to |until )?(last )?(follow ?up|followed|survived|event|death|relapse"
    r"|recurrence|progression|failure|censor\w*)( .*)?|follow ?up|(overall )?survival|tte|os|pfs"
)
_EVENT = re.compile(
    r"(.* )?(event|cens\w*|dead|death|died|deceased|alive|vital|relapsed?|recurrence|progression"
    r"|failure|failed|os|pfs|dfs|rfs)( \D*)?"
)


def target_leaks(
    columns: SampledColumns,
    samples: Samples,
    target_name: str | None,
    spared: Container[str],
    alone: bool,
) -> dict[str, str]:
    """For each such column that is not spared, what is wrong with it.

    A feature that is `alone` is all that a model could use, and only a plain copy is refused.
    """
    if samples.y is None or len(samples.y) < _FEWEST_ROWS:
        return {}
    target = f"the target {target_name!r}" if target_name else "the target"
    if samples.classes is None:
        rules = [(_conversions(columns, samples), f"is {target} in other units, or rounded")]
    else:
        rules = [(_relabellings(columns, samples), f"is {target} under other labels")]
    if alone:
        rules = [([k for k in rules[0][0] if _is_copy(columns, k, samples)], f"copies {target}")]
    elif samples.classes is not None:
        times = _follow_up_times(columns, samples, words_of(target_name or ""))
        rules.append((_filled_for_one(columns, samples), f"is filled for one class of {target}"))
        rules.append((times, f"looks like the follow-up time of {target}, which an event ends"))

    leaks: dict[str, str] = {}
    for places, fault in rules:
        for name in (columns.names[place] for place in places):
            if name not in spared:
                leaks.setdefault(name, fault)
    return leaks


def _is_copy(columns: SampledColumns, place: int, samples: Samples) -> bool:
    known = ~np.isnan(columns.values[:, place])
    y = samples.y[columns.rows[known]]
    if samples.classes is None:
        same = np.isclose(columns.values[known, place], y, atol=0)
    else:
        cells = columns.table[columns.names[place]].iloc[columns.rows[known]]
        same = positions(as_text(cells), list(as_text(samples.classes))) == y
    return bool(same.mean() >= 1 - _SLIPS)


def _relabellings(columns: SampledColumns, samples: Samples) -> list[int]:
    # In a relabelling, two rows are equal just where their classes are.
    y = samples.y[columns.rows]
    rows = np.flatnonzero(places_in_class(y) < ROWS_OF_EACH_CLASS)
    rows = rows[np.argsort(y[rows], kind="stable")][:120]
    agree, disagree = np.zeros((2, len(columns.names)))
    for others in np.roll(rows, 1), np.roll(rows, ROWS_OF_EACH_CLASS):
        same_class = (y[rows] == y[others])[:, None]
        distances = np.abs(columns.values[rows] - columns.values[others])
        agree += np.sum(np.where(same_class, distances == 0, distances > 0), axis=0)
        disagree += np.sum(np.where(same_class, distances > 0, distances == 0), axis=0)
    suspects = np.flatnonzero(agree > 4 * disagree).tolist()
    chance = _CHANCE / len(columns.names)
    return [k for k in suspects if _is_relabelling(columns.whole(k), samples.y, chance)]


def _is_relabelling(column: np.ndarray, y: np.ndarray, chance: float) -> bool:
    """Whether each class has one value, and each value one class."""
    known = ~np.isnan(column)
    values, classes = pd.factorize(column[known])[0], pd.factorize(y[known])[0]
    count, rows = y.max() + 1, len(values)
    if rows < _FEWEST_ROWS or classes.max() + 1 < len(np.unique(y)):
        return False
    pairs, sizes = np.unique(values * count + classes, return_counts=True)
    largest = np.argsort(-sizes)[: classes.max() + 1]
    pairs, sizes = pairs[largest], sizes[largest]
    if not len(set(pairs // count)) == len(set(pairs % count)) == len(pairs) > 1:
        return False
    # Slips are counted against the rows outside the largest class, or a rare class would be one.
    if rows - sizes.sum() > 2 * _SLIPS * (rows - sizes[0]):
        return False
    matching = special.gammaln(sizes + 1).sum() + special.gammaln(len(sizes) + 1)
    return bool(matching - special.gammaln(sizes.sum() + 1) < np.log(chance))


def _conversions(columns: SampledColumns, samples: Samples) -> list[int]:
    # A conversion goes one way along the target.
    y = samples.y[columns.rows].astype(float)
    rising = np.unique(y, return_index=True)[1]
    steps = np.diff(columns.values[rising[:: 1 + len(rising) // 64]], axis=0)
    ups, downs = np.sum(steps > 0, axis=0), np.sum(steps < 0, axis=0)
    one_way = np.maximum(ups, downs) >= np.maximum(2, 4 * np.minimum(ups, downs))
    suspects = np.flatnonzero(columns.is_number & one_way).tolist()
    falls = downs > ups
    return [k for k in suspects if _is_conversion(columns.values[:, k], y, falls[k])]


def _is_conversion(x: np.ndarray, y: np.ndarray, falls: bool) -> bool:
    """Whether x and y order the rows alike, and a change of units takes one to the other.

    Rounding either of them makes ties but swaps no two rows, and the least noise does.
    """
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    if len(x) < _FEWEST_ROWS:
        return False
    sign = -1 if falls else 1
    slips = _far_out_of_order(sign * x, y)
    if slips.mean() > 2 * _SLIPS:
        return False
    order = np.lexsort((sign * x, y))
    order = order[~slips[order]]
    x, y = x[order], y[order]
    x_steps, y_steps = sign * np.diff(x), np.diff(y)
    levels = 1 + min(np.count_nonzero(x_steps), np.count_nonzero(y_steps))
    if np.any(x_steps < 0) or levels < _FEWEST_LEVELS:
        return False
    if _in_clumps(x_steps, y_steps) or _in_clumps(y_steps, x_steps):
        return False
    # Two series that only ever grow are in one order too, but no formula fits them.
    rounding = 12 / levels**2 if levels < 0.9 * len(x) else 0
    fits = [np.corrcoef(a, b)[0, 1] ** 2 for a in _scales(x) for b in _scales(y)]
    return bool(1 - max(fits) <= 0.02 / len(x) + rounding)


def _far_out_of_order(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows whose rank in x is far from that in y, however ties are broken."""
    x_first, x_last = (np.searchsorted(np.sort(x), x, side) for side in ("left", "right"))
    y_first, y_last = (np.searchsorted(np.sort(y), y, side) for side in ("left", "right"))
    return np.maximum(x_first - y_last, y_first - x_last) > 2 * _SLIPS * len(x)


def _in_clumps(fine_steps: np.ndarray, coarse_steps: np.ndarray) -> bool:
    """Whether there is room between the levels, as a factor leaves and rounding does not."""
    between = fine_steps[coarse_steps > 0]
    within = fine_steps[(coarse_steps == 0) & (fine_steps > 0)]
    return bool(len(within) > len(between) and np.quantile(between, 0.25) > 3 * within.mean())


def _scales(values: np.ndarray) -> list[np.ndarray]:
    scales = [values / np.abs(values).max()]
    if values.min() > 0:
        scales.append(np.log(values))
    if values.min() >= 0:
        scales.append(np.log1p(values))
    return scales


def _filled_for_one(columns: SampledColumns, samples: Samples) -> list[int]:
    y, gaps = samples.y[columns.rows], np.isnan(columns.values)
    has_gaps = gaps.any(axis=0)
    if np.sum(has_gaps & columns.is_number) > _MOST_WITH_GAPS:
        has_gaps &= ~columns.is_number
    places, chance = [], _CHANCE / len(columns.names)
    for place in np.flatnonzero(has_gaps).tolist():
        counts = np.bincount(y[~gaps[:, place]], minlength=1)
        expected_of_others = counts.sum() * np.mean(y != counts.argmax())
        suspect = counts.sum() - counts.max() <= expected_of_others / 4
        if suspect and _is_filled_for_one(columns.whole(place), samples, chance):
            places.append(place)
    return places


def _is_filled_for_one(column: np.ndarray, samples: Samples, chance: float) -> bool:
    counts = np.bincount(samples.y[~np.isnan(column)], minlength=1)
    rows, size = len(column), samples.totals()[counts.argmax()]
    expected_of_others = counts.sum() * (1 - size / rows)
    if counts.sum() - counts.max() >= 4 * _SLIPS * expected_of_others:
        return False
    return bool(stats.hypergeom.sf(counts.max() - 1, rows, size, counts.sum()) < chance)


def _follow_up_times(columns: SampledColumns, samples: Samples, target: str) -> list[int]:
    """Values seldom tell a follow-up time from another duration, so the headers must."""
    if len(samples.classes) > 3:  # censored, the event, and one that competes with it
        return []
    labels = [words_of(label) for label in as_text(samples.classes)]
    is_event = any(_EVENT.fullmatch(words) for words in [target, *labels])
    is_status = target in ("status", "outcome") and all(map(str.isdigit, labels))
    y, places = samples.y[columns.rows], []
    for place in np.flatnonzero(columns.is_number).tolist():
        if not _TIME.search(columns.names[place]):
            continue
        known, header = ~np.isnan(columns.values[:, place]), columns.header(place)
        times, classes = columns.values[known, place], y[known]
        distinct = np.unique(times)
        if len(distinct) < 10 or distinct[0] < 0 or len(set(classes)) < 2:
            continue
        if _FOLLOW_UP.fullmatch(header):
            found = is_event or is_status or _differ(times, classes)
        elif _PLAIN_TIME.fullmatch(header) and not _is_clock(columns.whole(place)):
            found = is_event or (is_status and len(distinct) > min(len(times) / 4, 50))
        else:
            found = False
        if found or _end_together(times, classes):
            places.append(place)
    return places


def _is_clock(times: np.ndarray) -> bool:
    """Whether the times are those of a log: nearly all one step apart, or since 1970."""
    steps = np.diff(np.sort(filled(times)))
    step = np.median(steps)
    regular = step > 0 and np.mean(np.isclose(steps, step, rtol=0.05)) > 0.9
    return bool(regular or np.nanmin(times) > 1e6)


def _differ(times: np.ndarray, classes: np.ndarray) -> bool:
    return bool(stats.kruskal(*(times[classes == k] for k in set(classes))).pvalue < 1e-3)


def _end_together(times: np.ndarray, classes: np.ndarray) -> bool:
    """Whether one class is all at the longest time, and the rest before: a study's last day."""
    last = times == times.max()
    censored = classes == np.bincount(classes[last]).argmax()
    return bool(censored.sum() >= 10 and last[censored].all() and last[~censored].mean() < 0.1)
