"""From models and their held-out rows to a table of what matters, within a bound on the work."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from widemargin import progress
from widemargin.engine.matrices import entries_in_a_row
from widemargin.engine.samples import Samples
from widemargin.importance import parts
from widemargin.importance.shuffling import Importance, Shuffling
from widemargin.importance.terms import telling_terms
from widemargin.notes import Notes
from widemargin.preparation import Preparation
from widemargin.preparation.selection import relevance
from widemargin.preparation.series_rows import Flattening
from widemargin.preparation.sources import Sources
from widemargin.preparation.spectra import positions_of
from widemargin.validation.refitting import FoldModel

Row = dict[str, Any]

# About this many multiplications in all buy predictions of each part, and columns to weigh.
_MOST_WORK, _SPARSE_PRICE = 2e11, 50  # the second of a stored entry, against a dense one
_NO_SKILL = 0.02
_FEWEST_DRAWS, _MOST_DRAWS = 300, 2000
_FEWEST_COLUMNS, _MOST_COLUMNS = 30, 1000
# While the usual band, among every fifth, costs this share of the skill, less of each is shuffled.
_RIDGES, _PROBED, _WRECKED, _LEAST_SKILL = (1e-2, 1e-3, 1e-4), 5, 1 / 3, 0.2


class Subject(NamedTuple):
    """What is explained: each fold's model with its held-out rows, among these prepared samples."""

    samples: Samples
    folds: Sequence[tuple[FoldModel, np.ndarray]]
    preparation: Preparation
    selected: bool
    first_index: int | None
    seed: int
    targets: Sequence[str] = ()  # the names of several


def ranking(subject: Subject, notes: Notes) -> pd.DataFrame:
    """A row for each column, band or stretch, the most important first."""
    rows, shuffling, pieces = _weighed(subject, notes)
    if shuffling.score < _NO_SKILL:
        notes.add("the model does no better than guessing on these rows, so the order means little")
    for row in rows:
        each = row.pop("by_column").tolist()
        if subject.targets:
            row["by_target"] = dict(zip(subject.targets, each, strict=True))
    table, samples = pd.DataFrame(rows), subject.samples
    if "towards" in table:  # pandas would make floats of whole numbers, for the sake of the gaps
        table["towards"] = pd.Series([row["towards"] for row in rows], dtype=object)
    keys = [key for key in ("importance", "alone") if key in table]
    table = table.sort_values(keys, ascending=False, kind="stable", ignore_index=True)
    table.attrs = {
        "metric": "r2" if samples.classes is None and not samples.has_labels else "brier_skill",
        "score": shuffling.score,
        "n_samples": len(shuffling.rows),
        "pieces": pieces,
    }
    return table


def _weighed(subject: Subject, notes: Notes) -> tuple[list[Row], Shuffling, str]:
    """The rows in no order; and whether they are "columns", "bands" or "stretches"."""
    preparation, X = subject.preparation, subject.samples.X
    flattened = [step for step in preparation.steps_ if isinstance(step, Flattening)]
    if preparation.series or not preparation.steps_ or (flattened and not subject.selected):
        shuffling = Shuffling(subject.samples, subject.folds, _FEWEST_DRAWS, subject.seed)
        rows = _rows(shuffling, _stretches(X, preparation, *flattened))
        return rows, shuffling, "stretches" if _positions(preparation) is None else "bands"
    sources = Sources.of(preparation, X, subject.first_index)
    bands = None if subject.selected else parts.bands(X, sources)
    if bands:
        return *_by_band(subject, sources, bands, notes), "bands"
    rows, shuffling = _by_column(subject, sources, notes)
    if terms := _by_term(subject, shuffling):
        rows = [row | {"towards": None} for row in rows] + terms
    return rows, shuffling, "columns"


def _by_term(subject: Subject, shuffling: Shuffling) -> list[Row]:
    """Each goes `towards` a class or label, or "more" or "less" of a quantity."""
    (model, _), classes, rows = subject.folds[0], subject.samples.classes, []
    for term in telling_terms(model, subject.samples, subject.preparation, subject.seed):
        found = shuffling.linear_importance(term.feature, term.slopes)
        if subject.samples.has_labels:
            towards = subject.targets[int(term.slopes.argmax())]
        elif subject.targets:
            most = np.nan_to_num(found.by_column, nan=-np.inf).argmax()
            towards = f"{'more' if term.slopes[most] > 0 else 'less'} {subject.targets[most]}"
        elif classes is None:
            towards = "more" if term.slopes[0] > 0 else "less"
        else:
            towards = classes.tolist()[term.slopes.argmax()]
        row = _row(f"{term.column}: {term.name}", found)
        rows.append(row | {"alone": found.mean, "correlated": [], "towards": towards})
    return rows


def _by_band(
    subject: Subject, sources: Sources, bands: list[parts.Piece], notes: Notes
) -> tuple[list[Row], Shuffling]:
    """A model that cancels baselines is wrecked by a step in any band, and all would seem alike."""
    shuffling = Shuffling(subject.samples, subject.folds, _draws(subject, len(bands)), subject.seed)
    for ridge in _RIDGES:
        some = [band for band in bands if band.place][::_PROBED]
        usual = np.median([shuffling.importance(band).mean for band in some])
        if usual < _WRECKED * max(shuffling.score, _LEAST_SKILL):
            break
        bands = parts.bands(subject.samples.X, sources, ridge) or bands
        notes.add(
            "most bands wreck the predictions when taken whole from another spectrum, so only what "
            "the rest of the spectrum does not predict of each was shuffled"
        )
    return _rows(shuffling, bands), shuffling


def _stretches(
    X: Any, preparation: Preparation, flat: Flattening | None = None
) -> list[parts.Piece]:
    shapes = {(flat.channels, flat.length)} if flat else {np.atleast_2d(case).shape for case in X}
    channels, length = min(shapes)
    numbers = [preparation.channel] if preparation.channel else [*range(1, channels + 1)]
    common_length = length if len(shapes) == 1 else None
    return list(parts.stretches(numbers, common_length, _positions(preparation)))


def _positions(preparation: Preparation) -> np.ndarray | None:
    """The wavelengths, where a series is a row of a table that names them."""
    table = preparation.table
    return positions_of(table.feature_names) if table and preparation.series else None


def _by_column(subject: Subject, sources: Sources, notes: Notes) -> tuple[list[Row], Shuffling]:
    """Correlated columns are shuffled together too, since one alone leaves the others to tell."""
    names, columns = sources.names, np.arange(len(sources.names))
    if kept := [fitted.features for fitted, _ in subject.folds if fitted.features is not None]:
        columns = np.unique(sources.owners[np.isin(sources.features, np.concatenate(kept))])
    draws = _draws(subject, min(len(columns), _MOST_COLUMNS))
    most = int(np.clip(_predictions(subject) / draws, _FEWEST_COLUMNS, _MOST_COLUMNS))
    shuffling = Shuffling(subject.samples, subject.folds, draws, subject.seed)
    if len(columns) > most:
        order = columns[np.argsort(_promise(subject, sources)[columns], kind="stable")]
        columns, rest = np.sort(order[:most]), order[most:]
        together = shuffling.importance(parts.of_columns("", sources, rest))
        notes.add(
            f"weighed the {most:,} most promising columns; the other {len(rest):,} together have "
            f"an importance of {together.mean:.3f}. Among so many, some stand out by chance"
        )
    sets = parts.correlated_sets(subject.samples.X, sources, columns)
    wanted = list(dict.fromkeys([*map(tuple, sets), *((column,) for column in columns)]))
    pieces = [parts.of_columns("", sources, members) for members in wanted]
    found = dict(zip(wanted, _measured(shuffling, pieces), strict=True))
    return [
        _row(names[column], found[tuple(members)])
        | {"alone": found[column,].mean, "correlated": [names[c] for c in members if c != column]}
        for members in sorted(sets, key=min)
        for column in members
    ], shuffling


def _promise(subject: Subject, sources: Sources) -> np.ndarray:
    """Each column's better rank: by how it follows the labels, or by its weight in a model."""
    ranks = rankdata(-relevance(subject.samples, sources))
    model, _ = subject.folds[0]
    if model.features is not None:
        return ranks
    weights = model.method.feature_weights(model.estimator, sources.features)
    if weights is None:
        return ranks
    return np.minimum(ranks, rankdata(-sources.greatest(weights)))


def _predictions(subject: Subject) -> float:
    """How many the bound allows. Copying a row costs as much as hundreds of support vectors."""
    (model, _), X = subject.folds[0], subject.samples.X
    vectors = model.method.count_comparisons(model.estimator) or X.shape[0]
    entries = entries_in_a_row(X) * (_SPARSE_PRICE if sparse.issparse(X) else 1)
    return _MOST_WORK / ((entries + 20) * (vectors + 200))


def _draws(subject: Subject, count: int) -> int:
    return int(np.clip(_predictions(subject) / count, _FEWEST_DRAWS, _MOST_DRAWS))


def _measured(shuffling: Shuffling, pieces: list[parts.Piece]) -> list[Importance]:
    found = []
    for at, piece in enumerate(pieces):
        progress.report("Shuffling", at / len(pieces))
        found.append(shuffling.importance(piece))
    return found


def _rows(shuffling: Shuffling, pieces: list[parts.Piece]) -> list[Row]:
    found = _measured(shuffling, pieces)
    return [_row(p.name, i) | p.place for p, i in zip(pieces, found, strict=True)]


def _row(name: str, importance: Importance) -> Row:
    return {
        "name": name,
        "importance": importance.mean,
        "spread": importance.spread,
        "by_column": importance.by_column,
    }
