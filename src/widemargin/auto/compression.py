"""A learnt model on fewer vectors: each member is refitted to its own values."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from widemargin import progress
from widemargin.auto.estimators import BaseAuto
from widemargin.auto.members import Member
from widemargin.auto.tall.patchwork import Patch, Patchwork
from widemargin.engine import reduction
from widemargin.engine.reduction import Basis, Interpolant
from widemargin.svm.base import BaseSVM
from widemargin.svm.compression import reduced
from widemargin.text import option


def vectors_by_member(model: BaseAuto) -> np.ndarray:
    """The series kernel predicts from weights, and so has none."""
    svms = [member.svm for member in model.members_]
    return np.array([len(s.support_) if isinstance(s, Patchwork | BaseSVM) else 0 for s in svms])


def reduced_members(
    model: BaseAuto, X: Any, held_out: Any, count: int, rng: np.random.RandomState
) -> BaseAuto:
    """A copy whose members have at most `count` vectors between them. The rows are checked."""
    small, sizes = deepcopy(model), vectors_by_member(model)
    if count < (least := np.count_nonzero(sizes)):
        raise ValueError(f"{option('vectors')} must be at least {least}: one for each member")
    shares = _shares(sizes, np.array([member.weight for member in model.members_]), count)
    for k in np.flatnonzero(shares < sizes):
        with progress.part(k / len(sizes), (k + 1) / len(sizes)):
            small.members_[k] = _member(small.members_[k], X, held_out, int(shares[k]), rng)
    return small


def _shares(sizes: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """One each, and the rest in proportion to the weights. None gets more than it has."""
    shares = np.minimum(sizes, 1)
    for _ in range(count - shares.sum()):
        shares[np.argmax((shares < sizes) * weights / (shares + 1))] += 1
    return shares


def _member(
    member: Member, X: Any, held_out: Any, count: int, rng: np.random.RandomState
) -> Member:
    X, held_out, svm = member.transform(X), member.transform(held_out), member.svm
    if isinstance(svm, Patchwork):
        return replace(member, svm=_one_patch(svm, X, held_out, count, rng))
    assert isinstance(svm, BaseSVM)
    return replace(member, svm=reduced(svm, X, held_out, count, rng))


def _one_patch(
    svm: Patchwork, X: np.ndarray, held_out: np.ndarray, count: int, rng: np.random.RandomState
) -> Patchwork:
    vectors = svm.support_vectors_.astype(float)
    pool = reduction.candidates_among(reduction.not_held_out(vectors, X, held_out), count, rng)
    basis, rows = Basis(vectors[pool], svm.formula, constant=1.0), np.vstack([vectors[pool], X])
    values = (svm.values(rows, 1) - svm.centre) / svm.unit
    interpolant = Interpolant(np.arange(len(pool)), values[: len(pool)])
    chosen = reduction.choose(basis, [interpolant], count)
    coef, kept = reduction.least_squares(basis.take(chosen), rows, values), pool[chosen]
    return replace(
        svm,
        support_=svm.support_[kept],
        support_vectors_=svm.support_vectors_[kept],
        anchors=np.zeros((1, vectors.shape[1])),
        patches=[Patch(svm.support_[kept].astype(np.int32), coef)],
    )
