"""An SVM on fewer of its vectors, and the record of what that lost."""

from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin import progress, text
from widemargin.display import Displayed
from widemargin.engine import reduction
from widemargin.engine.expansion import Expansion
from widemargin.engine.machine import Machine
from widemargin.engine.multiclass import OneVsOne
from widemargin.engine.occurrence import columns_in_use
from widemargin.engine.reduction import Basis, Interpolant
from widemargin.svm.base import BaseSVM, with_explicit_zeros
from widemargin.svm.validation import public_sparse


@dataclass(frozen=True)
class Compression(Displayed):
    """What `compress` lost, on rows that its refit did not see. `print` shows it.

    Attributes
    ----------
    vectors_before, vectors_after : the vectors, summed over a learnt model's members
    n_held_out : the rows that the rest was measured on
    labels_changed, rms_change : float or None
        The share of labels that changed; or for a quantity, the root mean square of the change in
        the prediction. The other is None.
    score_before, score_after : accuracy, or R² for a quantity. None if the rows have no labels.
    """

    vectors_before: int
    vectors_after: int
    n_held_out: int
    labels_changed: float | None = None
    rms_change: float | None = None
    score_before: float | None = None
    score_after: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """What `compress --json` prints."""
        return asdict(self)

    def facts(self) -> dict[str, str]:
        """In words, by heading."""
        lines = {
            "Vectors": f"{self.vectors_before:,} before, {self.vectors_after:,} after",
            "Measured on": f"{text.counted(self.n_held_out, 'row')} that the refit did not see",
        }
        if self.rms_change is None:
            lines["Labels changed"], name, form = f"{self.labels_changed:.2%}", "Accuracy", ".2%"
        else:
            lines["RMS change"], name, form = f"{self.rms_change:.4g}", "R²", ".4f"
        if self.score_before is not None and self.score_after is not None:
            lines[name] = f"{self.score_before:{form}} before, {self.score_after:{form}} after"
        return lines

    def __str__(self) -> str:
        return text.table(self.facts().items())


def reduced(svm: BaseSVM, X: Any, held_out: Any, count: int, rng: np.random.RandomState) -> Any:
    """A copy on at most `count` vectors, refitted at the checked rows X and at its own vectors.

    The intercepts stay, and with them the answers far from all the data.
    """
    machine = svm._machine(0.0, 1)
    scheme, vectors = machine.scheme, machine.vectors
    owners = np.repeat(np.arange(len(svm.n_support_)), svm.n_support_)
    usable = reduction.not_held_out(vectors, X, held_out)
    pool = reduction.candidates_among(usable, count, rng)
    basis, rows = Basis(vectors[pool], machine.kernel), reduction.stacked(X, vectors[usable])

    # Each part is some functions, the candidates that they may use, and the rows that they fit.
    parts = [(np.arange(len(scheme)), np.arange(len(pool)), np.arange(rows.shape[0]))]
    if isinstance(scheme, OneVsOne):  # a pair has only its own classes' vectors, as in LIBSVM
        classes = np.concatenate([machine.classes(X, 1), owners[usable]])
        parts = [
            (np.array([function]), _among(owners[pool], pair), _among(classes, pair))
            for function, pair in enumerate(scheme.members)
        ]

    interpolants = [
        Interpolant(places, _sums(machine, functions, basis.vectors[places]))
        for functions, places, _ in parts
    ]
    chosen = reduction.choose(basis, interpolants, count)
    coef = np.zeros((scheme.coef_rows, len(chosen)))
    for done, (functions, places, fitted) in enumerate(parts):
        progress.report("Compressing", (1 + done / len(parts)) / 2)
        own = np.flatnonzero(np.isin(chosen, places))
        if len(own):
            values = _sums(machine, functions, rows[fitted])
            found = reduction.least_squares(basis.take(chosen[own]), rows[fitted], values)
            coef[scheme.coef_row(functions[:, None], owners[pool[chosen[own]]]), own] = found

    small, kept = deepcopy(svm), pool[chosen]
    small.support_, small.support_vectors_ = svm.support_[kept], vectors[kept]
    small.dual_coef_ = coef
    small.n_support_ = np.bincount(owners[kept], minlength=scheme.classes).astype(np.int32)
    if sp.issparse(vectors):
        small.support_vectors_ = public_sparse(vectors[kept])
        small.dual_coef_ = with_explicit_zeros(coef)
    return small


def _among(classes: np.ndarray, pair: np.ndarray) -> np.ndarray:
    return np.flatnonzero((classes == pair[0]) | (classes == pair[1]))


def _sums(machine: Machine, functions: np.ndarray, X: Any) -> np.ndarray:
    """These functions' values, without their intercepts."""
    weights = machine.weights[functions]
    used = columns_in_use(weights)
    if not (len(used) and X.shape[0]):
        return np.zeros((X.shape[0], len(functions)))
    return Expansion(machine.vectors[used], weights[:, used], machine.kernel, 0.0, 1)(X, 1)
