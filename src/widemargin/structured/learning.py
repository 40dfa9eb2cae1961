"""From candidate kernels to a machine: weigh them and choose C by held-out loss, and then fit.

The SVMs have squared slack, and a function for each class. A quantity has been standardised.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from widemargin import progress
from widemargin.auto.wide.losses import along_C, mean_loss
from widemargin.deadline import Deadline
from widemargin.engine import fitting, ridge
from widemargin.engine.cross_validation import HeldOut, cross_validate
from widemargin.engine.folds import (
    FOLDS,
    Folds,
    ForwardFolds,
    Split,
    assign_folds,
    codes_of,
    sampling_order,
)
from widemargin.engine.kernels import PRECOMPUTED, Kernel
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings
from widemargin.structured import linear
from widemargin.structured.distances import Compared, Component, Coordinates, Distance, kernel_of
from widemargin.structured.machines import SolvedPart, StructuredMachine, distances_of, recipe_for
from widemargin.svm.validation import canonical

# No kernel matrix has more rows than this, which take 1.1 GiB.
MOST_ROWS = 12_000
# The components are weighed on so many rows. With only one, fewer serve to choose C.
ROWS_TO_WEIGH, ROWS_FOR_C = 2000, 1000
ENOUGH_HELD_OUT = 1000  # rows, after which no more folds are run
ROWS_FOR_A_MEAN = 200
# The ranking of classes hardly depends on C, but a quantity does.
CS_OF_CLASSES, CS_OF_A_QUANTITY = (0.25, 2, 16), (0.15, 0.6, 2.5, 10, 40, 160)
# Each further component is tried with these shares, and must lower the loss by this part of it.
SHARES, LEAST_GAIN = (0.15, 0.5), 0.003
# With groups, a higher C is taken unless it is worse by so many standard errors, over batches.
ERRORS, MOST_BATCHES = 2.0, 50
LINEAR = Kernel("linear")


class Setup(NamedTuple):
    """How to learn. With `every_row`, each gets a held-out value, and not only enough of them."""

    forward: bool
    every_row: bool
    seed: int
    threads: int
    deadline: Deadline


class KernelChoice(NamedTuple):
    """The components that have a share, and C: the best of so many `candidates`."""

    components: list[Component]
    C: float
    candidates: int
    matrix: np.ndarray | None = None  # of the rows that have weight, if they are few


class _Path(NamedTuple):
    """One kernel at its best C."""

    loss: float
    C: float
    held_out: HeldOut


def choose_kernel(samples: Samples, components: list[Component], setup: Setup) -> KernelChoice:
    """It has no components if none of them tells any rows apart."""
    usable = np.flatnonzero(samples.weights)
    order = usable[sampling_order(samples.codes[usable], np.random.RandomState(setup.seed))]
    components = list(_on_one_scale(components, samples.X, order, setup.threads))
    if not components:
        return KernelChoice([], 1.0, 0)
    rows = np.sort(order[: ROWS_TO_WEIGH if len(components) > 1 else ROWS_FOR_C])
    choice = _weighed(samples.take(rows, samples.X[rows]), components, setup)
    return choice if len(rows) == len(usable) else choice._replace(matrix=None)


def fit_machine(
    samples: Samples, choice: KernelChoice, setup: Setup
) -> tuple[StructuredMachine, HeldOut, list[Split]]:
    """The machine, its held-out values, and the splits that those are from.

    Too many rows for one matrix get a linear machine, if the distances allow and there is one
    target. If not, they are dealt into parts, whose machines are averaged (Zhang, Duchi and
    Wainwright 2015).
    """
    usable, distances = np.flatnonzero(samples.weights), distances_of(choice.components)
    is_euclidean = all(type(distance) in (Distance, Coordinates) for distance in distances)
    splits = _splits(samples, usable, setup)
    is_linear = is_euclidean and len(usable) > MOST_ROWS and not samples.is_joint
    fit = _linear if is_linear else _in_parts
    return *fit(samples, usable, choice, splits, setup), splits


def _in_parts(
    samples: Samples, usable: np.ndarray, choice: KernelChoice, splits: list[Split], setup: Setup
) -> tuple[StructuredMachine, HeldOut]:
    distances, parts = distances_of(choice.components), _parts(samples, usable, setup.seed)
    held: list[HeldOut] = []
    solved: list[SolvedPart] = []
    for done, rows in enumerate(parts):
        if done and not (setup.every_row or setup.deadline.seconds_left):
            break
        with progress.part(done / len(parts), (done + 1) / len(parts), "Training"):
            progress.report("", 0)
            matrix = choice.matrix
            if matrix is None:
                matrix = Compared(distances, samples.X[rows], setup.threads).kernel_matrix()
            part = samples.take(rows, matrix)
            if setup.every_row or not done:
                folds = _within(splits, rows, setup)
                held_out = _walked(part, folds, [choice.C], setup.threads).held_out
                held.append(held_out._replace(rows=rows[held_out.rows]))
            with progress.part(0.5, 1):
                solved.append(_solved(part, rows, PRECOMPUTED, choice.C, setup.threads))
            del matrix, part  # the next needs their memory

    support = np.concatenate([each.rows[each.support] for each in solved])
    vectors = _in_use(samples.X[support], distances)
    machine = StructuredMachine(choice.components, choice.C, solved, vectors, is_linear=False)
    return machine, HeldOut(*map(np.concatenate, zip(*held, strict=True)))


def _linear(
    samples: Samples, usable: np.ndarray, choice: KernelChoice, splits: list[Split], setup: Setup
) -> tuple[StructuredMachine, HeldOut]:
    stretch = _stretch(distances_of(choice.components), samples.X.shape[1])
    X, C = canonical(samples.X[usable] @ stretch), min(choice.C, linear.HIGHEST_C)
    part = samples.take(usable, X)

    def values(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        progress.report("", 0)
        return linear.rough_values(part.take(train, X[train]), C, X[test], setup.threads)

    with progress.part(0, 0.5, "Training"):
        held_out = cross_validate(values, _within(splits, usable, setup))
    with progress.part(0.5, 1, "Training"):
        solved = _solved(part, usable, LINEAR, C, setup.threads)
    weights = sparse.csr_matrix(solved.coef @ X[solved.support] @ stretch)
    machine = StructuredMachine(choice.components, C, [solved], weights, is_linear=True)
    return machine, held_out._replace(rows=usable[held_out.rows])


def _on_one_scale(
    components: list[Component], X: Any, order: np.ndarray, threads: int
) -> Iterator[Component]:
    """Each distance over its mean, and without those that are always 0.

    The mean is between the first rows in this order that differ, as a column may be mostly empty.
    """
    for component in components:
        probe, distances = np.zeros(X.shape[1]), []
        for each in component.distances:
            probe[each.start : each.stop] = np.random.default_rng(0).random(each.stop - each.start)
        firsts = np.sort(np.unique((X @ probe)[order], return_index=True)[1])
        some = X[order[firsts[:ROWS_FOR_A_MEAN]]]
        for distance in component.distances:
            mean = (
                Compared([replace(distance, weight=1.0)], some, threads).among_themselves().mean()
            )
            if mean > 1e-12:
                distances.append(distance.times(1 / mean))
        if distances:
            yield replace(component, distances=distances)


def _weighed(sample: Samples, components: list[Component], setup: Setup) -> KernelChoice:
    """Start from the best alone, and give each of the others a share if that lowers the loss."""
    rows = np.arange(len(sample.weights))
    splits = _splits(sample, rows, setup)
    matrices = [
        Compared(c.distances, sample.X, setup.threads).among_themselves() for c in components
    ]
    Cs = CS_OF_CLASSES if sample.classes is not None or sample.has_labels else CS_OF_A_QUANTITY
    deadline, paths = setup.deadline.part(0.5), dict[tuple[float, ...], _Path]()

    def kernel_for(shares: np.ndarray) -> np.ndarray:
        parts = (share * matrix for share, matrix in zip(shares, matrices, strict=True) if share)
        return kernel_of(reduce(np.add, parts))

    def loss_of(shares: np.ndarray) -> float:
        key = tuple(shares)
        if key not in paths and (deadline.seconds_left or not paths):
            progress.report("", len(paths) / (len(components) * (1 + len(SHARES))))
            tried = sample._replace(X=kernel_for(shares))
            paths[key] = _walked(tried, splits, Cs, setup.threads)
        return paths[key].loss if key in paths else np.inf

    best, *others = sorted(np.eye(len(components)), key=loss_of)
    for other in others:
        mixed = min([(1 - share) * best + share * other for share in SHARES], key=loss_of)
        if loss_of(mixed) < (1 - LEAST_GAIN) * loss_of(best):
            best = mixed
    chosen = [each.times(share) for each, share in zip(components, best, strict=True) if share]
    return KernelChoice(chosen, paths[tuple(best)].C, len(paths) * len(Cs), kernel_for(best))


def _parts(samples: Samples, rows: np.ndarray, seed: int) -> list[np.ndarray]:
    """Each has its share of every class, and one row of it at the least."""
    codes, count = samples.codes[rows], ceil(len(rows) / MOST_ROWS)
    part = assign_folds(codes, None, count, np.random.RandomState(seed))
    is_rare = np.bincount(codes)[codes] < count
    return [rows[(part == k) | is_rare] for k in range(count)]


def _splits(samples: Samples, rows: np.ndarray, setup: Setup) -> list[Split]:
    """Of these rows, with the best guides to a model of them all first."""
    part = samples.take(rows, None)
    units = part.count_units()
    if units < 2:
        got = "1 group" if part.groups is not None else "1 sample"
        raise ValueError(f"Cross-validation needs at least 2 {part.unit}s; got {got}.")
    folds = Folds(min(FOLDS, units), 1, part.classes is not None, setup.seed)
    folds = ForwardFolds(min(FOLDS, units - 1)) if setup.forward else folds
    splits = [(rows[train], rows[test]) for train, test in folds.split(None, part.y, part.groups)]
    return splits[::-1]


def _within(splits: list[Split], rows: np.ndarray, setup: Setup) -> list[Split]:
    """The first of the splits that hold out enough, as places among these rows."""
    found: list[Split] = []
    for train, test in splits:
        found.append((np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test))))
        if not setup.every_row and sum(len(test) for _, test in found) >= ENOUGH_HELD_OUT:
            break
    return found


def _walked(samples: Samples, splits: list[Split], Cs: Sequence[float], threads: int) -> _Path:
    with progress.listening(None):
        held_out, _ = along_C(samples, splits, np.array(Cs, float), Settings(threads))
    by_C = np.moveaxis(held_out.values, -1, 0)
    tested = samples.take(held_out.rows, None)
    losses = np.nan_to_num(mean_loss(by_C, tested), nan=np.inf)
    best = int(np.argmin(losses))
    if tested.groups is not None:
        best = _highest_that_does_as_well(by_C, tested, best)
    return _Path(float(losses.min()), float(Cs[best]), held_out._replace(values=by_C[best]))


def _highest_that_does_as_well(by_C: np.ndarray, tested: Samples, best: int) -> int:
    """The place of a C that the groups do not show to be worse than the best.

    A low C can win on a few unlike groups by chance, as it stays near the mean. It would blur what
    the model knows of rows that are like its own.
    """
    batches = codes_of(tested.groups) % MOST_BATCHES
    if batches.max() < 1:
        return best
    rows = [np.flatnonzero(batches == k) for k in range(batches.max() + 1)]
    weights = np.bincount(batches, tested.weights) / tested.weights.sum()
    losses = np.array([mean_loss(by_C[:, each], tested.take(each, None)) for each in rows])
    excess = losses - losses[:, [best]]
    means = weights @ excess
    errors = np.linalg.norm(weights[:, None] * (excess - means), axis=0)
    return int(np.flatnonzero(means <= ERRORS * errors).max(initial=best))


def _solved(
    samples: Samples, rows: np.ndarray, kernel: Kernel, C: float, threads: int
) -> SolvedPart:
    if samples.is_joint:
        alpha, means = ridge.solve(samples, C)
        return SolvedPart(rows, np.arange(len(rows)), sparse.csr_matrix(alpha.T), means)
    recipe = recipe_for(samples, C)
    fit = fitting.fit(samples, recipe, kernel, Settings(threads))
    fit.require_finite()
    coef = sparse.csr_matrix(recipe.scheme.unpack(fit.dual_coef, fit.n_support))
    return SolvedPart(rows, fit.support, coef, fit.intercept)


def _stretch(distances: list[Distance], width: int) -> Any:
    """The diagonal matrix after which a dot product is the kernel's first-order term."""
    factors = np.zeros(width)
    for distance in distances:
        factors[distance.start : distance.stop] += distance.weight
    return sparse.diags(np.sqrt(factors), format="csr")


def _in_use(X: Any, distances: list[Distance]) -> sparse.csr_matrix:
    """Without the entries that none of the distances reads."""
    is_read = np.zeros(X.shape[1], dtype=bool)
    for distance in distances:
        is_read[distance.start : distance.stop] = True
    X = sparse.csr_matrix(X)
    X.data[~is_read[X.indices]] = 0
    X.eliminate_zeros()
    return X
