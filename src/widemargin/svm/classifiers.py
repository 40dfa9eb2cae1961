"""SVC and NuSVC."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from widemargin.svm import formulations
from widemargin.svm.classification import BATCH_VALUES, BaseClassifier, wants_probability
from widemargin.svm.dual import Problem, Solution, Status
from widemargin.svm.multiclass import REST, Contest, Fitted
from widemargin.svm.pairs import fit_pairs
from widemargin.svm.training import LocalRows, TrainingRows


class SVC(BaseClassifier):
    """C-support vector classification, with scikit-learn's arguments and attributes.

    Beyond those: `C=float("inf")` is the hard margin; `loss="squared_hinge"` is the L2 soft margin;
    `multi_class="ovr"` fits each class against the rest; `kernel` may be "laplacian" or
    "exponential"; `n_jobs` limits the threads; `warm_start` begins at the last solution; and
    `precision="float64"` forbids float32, which is otherwise used where it meets `tol`.

    >>> SVC(kernel="linear").fit([[0], [1], [3], [4]], ["a", "a", "b", "b"]).predict([[2.5]])
    array(['b'], dtype='<U1')
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        loss: str = "hinge",
        multi_class: str = "ovo",
        n_jobs: int | None = None,
        warm_start: bool = False,
        precision: str = "auto",
    ) -> None:
        self._keep_parameters(locals())

    def _formulate(
        self, rows: np.ndarray, positives: int, weight: np.ndarray, guess: np.ndarray | None = None
    ) -> Problem:
        squared = self.loss == "squared_hinge"
        return formulations.c_classification(
            rows, positives, weight, self.C, squared, self.tol, guess
        )

    def _check_solutions(self, solutions: Sequence[Solution]) -> int:
        indefinite = self.kernel == "sigmoid" or self._has_own_kernel() or self.coef0 < 0
        diverged = any(solution.status == Status.OVERFLOW for solution in solutions)
        if diverged and indefinite and (self.loss == "squared_hinge" or np.inf == self.C):
            raise ValueError(
                "The dual coefficients are not finite: with a kernel that is not positive definite "
                "(like 'sigmoid'), the hard margin and the squared hinge may have no optimum. Use "
                "loss='hinge' and a finite C."
            )
        return super()._check_solutions(solutions)

    def _fit_contests(
        self,
        rows: TrainingRows,
        codes: np.ndarray,
        costs: np.ndarray,
        weights: np.ndarray,
        earlier: Any,
    ) -> Fitted:
        classes = len(self.classes_)
        plain = earlier is None and not (wants_probability(self) or self.verbose)
        pairwise = self.multi_class == "ovo" and 2 < classes <= BATCH_VALUES / len(codes)
        if plain and pairwise and isinstance(rows, LocalRows) and np.bincount(codes, costs).all():
            return fit_pairs(rows, self._formulate, codes, costs, classes)
        return super()._fit_contests(rows, codes, costs, weights, earlier)


class NuSVC(BaseClassifier):
    """nu-support vector classification: as `SVC`, with `nu` in place of `C` and `loss`.

    `nu` is at least the share of margin errors, and at most the share of support vectors.
    """

    _advice = "Scale the data, for instance with StandardScaler, or raise nu."
    _no_margin = (
        "At this nu the classes have no margin that float64 can resolve, so the decision values "
        "may be rounding noise. Scale the data, choose a more flexible kernel, or raise nu."
    )

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        multi_class: str = "ovo",
        n_jobs: int | None = None,
        warm_start: bool = False,
        precision: str = "auto",
    ) -> None:
        self._keep_parameters(locals())

    def _formulate(
        self, rows: np.ndarray, positives: int, weight: np.ndarray, guess: np.ndarray | None = None
    ) -> Problem:
        return formulations.nu_classification(rows, positives, weight, self.nu, self.tol, guess)

    def _check_classes(self, played: Sequence[Contest], totals: np.ndarray) -> None:
        if np.count_nonzero(totals) < 2:
            raise ValueError(
                "specified nu is infeasible: all samples with positive weights belong to the "
                "same class."
            )

        def highest_nu(contest: Contest) -> float:
            first = totals[contest.positive]
            second = totals.sum() - first if contest.negative == REST else totals[contest.negative]
            return 2 * min(first, second) / (first + second) if first and second else 1.0

        tightest = min(played, key=highest_nu)
        if self.nu > highest_nu(tightest) * (1 + 1e-12):
            raise ValueError(
                f"specified nu is infeasible: nu={self.nu:g}, but for {self._name_of(tightest)} it "
                f"can be at most {highest_nu(tightest):.12g}, twice the smaller side's share."
            )
