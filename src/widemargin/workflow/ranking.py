"""From models and their held-out rows to a table of what matters, within a bound on the work."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from widemargin import progress
from widemargin.engine.matrices import entries_in_a_row
from widemargin.engine.samples import Samples
from widemargin.preparation import Preparation
from widemargin.preparation.kept import taken
from widemargin.preparation.selection import relevance
from widemargin.preparation.series_rows import Flattening
from widemargin.preparation.sources import Sources
from widemargin.preparation.spectra import positions_of
from widemargin.text import Notes
from widemargin.workflow import parts
from widemargin.workflow.held_out import Fitted
from widemargin.workflow.importance import Importance, Shuffling

Row = dict[str, Any]

# About this many multiplications in all buy predictions of each part, and columns to weigh.
_MOST_WORK, _SPARSE_PRICE = 2e11, 50  # the second of a stored entry, against a dense one
_MEMBERS = 4  # a model that does not list its support vectors counts as this many of every row
_FEWEST_DRAWS, _MOST_DRAWS = 300, 2000
_FEWEST_COLUMNS, _MOST_COLUMNS = 30, 1000
# While the usual band, among every fifth, costs this share of the skill, less of each is shuffled.
_RIDGES, _PROBED, _WRECKED, _LEAST_SKILL = (1e-2, 1e-3, 1e-4), 5, 1 / 3, 0.2


class Subject(NamedTuple):
    """What is explained: each fold's model with its held-out rows, among these prepared samples."""

    samples: Samples
    folds: Sequence[tuple[Fitted, np.ndarray]]
    preparation: Preparation
    selected: bool
    first_index: int | None
    seed: int


def ranking(subject: Subject, notes: Notes) -> tuple[list[Row], Shuffling]:
    """A row for each column, band or stretch, in no order."""
    preparation, X = subject.preparation, subject.samples.X
    flattened = [step for step in preparation.steps_ if isinstance(step, Flattening)]
    if preparation.series or not preparation.steps_ or (flattened and not subject.selected):
        shuffling = Shuffling(subject.samples, subject.folds, _FEWEST_DRAWS, subject.seed)
        return _rows(shuffling, _stretches(X, preparation, *flattened)), shuffling
    sources = Sources.of(preparation, X, subject.first_index)
    if bands := None if subject.selected else parts.bands(X, sources):
        return _by_band(subject, sources, bands, notes)
    return _by_column(subject, sources, notes)


def _by_band(
    subject: Subject, sources: Sources, bands: list[parts.Part], notes: Notes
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
) -> list[parts.Part]:
    shapes = {(flat.channels, flat.length)} if flat else {np.atleast_2d(case).shape for case in X}
    (channels, length), table = min(shapes), None if flat else preparation.table
    numbers = [preparation.channel] if preparation.channel else [*range(1, channels + 1)]
    positions = positions_of(table.feature_names) if table else None
    return list(parts.stretches(numbers, length if len(shapes) == 1 else None, positions))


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
    fitted = subject.folds[0][0]
    svm = getattr(fitted.estimator, "best_estimator_", fitted.estimator)
    if fitted.features is not None:
        return ranks
    if hasattr(svm, "feature_importances_"):
        weights = svm.feature_importances_[sources.features]
    elif hasattr(svm, "support_vectors_"):  # on wide data, most kernels resemble the linear one
        vectors = taken(svm.support_vectors_, sources.features)
        weights = np.ravel(abs(sparse.csr_matrix(svm.dual_coef_) @ vectors).sum(axis=0))
    else:
        return ranks
    return np.minimum(ranks, rankdata(-sources.greatest(weights)))


def _predictions(subject: Subject) -> float:
    """How many the bound allows. Copying a row costs as much as hundreds of support vectors."""
    estimator, X = subject.folds[0][0].estimator, subject.samples.X
    svm = getattr(estimator, "best_estimator_", estimator)
    vectors = len(svm.support_) if hasattr(svm, "support_") else _MEMBERS * X.shape[0]
    entries = entries_in_a_row(X) * (_SPARSE_PRICE if sparse.issparse(X) else 1)
    return _MOST_WORK / ((entries + 20) * (vectors + 200))


def _draws(subject: Subject, count: int) -> int:
    return int(np.clip(_predictions(subject) / count, _FEWEST_DRAWS, _MOST_DRAWS))


def _measured(shuffling: Shuffling, pieces: list[parts.Part]) -> list[Importance]:
    found = []
    for at, piece in enumerate(pieces):
        progress.report("Shuffling", at / len(pieces))
        found.append(shuffling.importance(piece))
    return found


def _rows(shuffling: Shuffling, pieces: list[parts.Part]) -> list[Row]:
    found = _measured(shuffling, pieces)
    return [_row(p.name, i) | p.place for p, i in zip(pieces, found, strict=True)]


def _row(name: str, importance: Importance) -> Row:
    return {"name": name, "importance": importance.mean, "spread": importance.spread}
