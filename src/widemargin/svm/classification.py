"""What SVC and NuSVC share: classes, contests between them, votes and probabilities."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from widemargin import progress
from widemargin.svm import multiclass, probability, validation
from widemargin.svm.base import BaseSVM
from widemargin.svm.dual import Problem
from widemargin.svm.matches import Match, Outcome, walkover
from widemargin.svm.multiclass import Contest, Fitted
from widemargin.svm.training import TrainingRows
from widemargin.threads import thread_count

# Many contests are solved, and many rows predicted, in batches of about this many values.
BATCH_VALUES = 2**22


def wants_probability(self: Any) -> bool:
    return bool(self.probability) and self.probability != "deprecated"


def _has_probability(self: Any) -> bool:
    if not wants_probability(self):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class BaseClassifier(ClassifierMixin, BaseSVM):
    classes_: np.ndarray
    probA_: np.ndarray
    probB_: np.ndarray

    def _formulate(
        self, rows: np.ndarray, positives: int, weight: np.ndarray, guess: np.ndarray | None = None
    ) -> Problem:
        raise NotImplementedError

    def _check_classes(self, played: Sequence[Contest], totals: np.ndarray) -> None:
        """Refuse what cannot be fitted, given each class's total weight."""
        if np.count_nonzero(totals) < 2:
            raise ValueError(
                "Invalid input - all samples with positive weights belong to the same class."
            )

    def _check_targets(self, y: Any, rows: int) -> np.ndarray:
        y = validation.check_targets(self, y, rows)
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        return y

    def _fit_rows(self, rows: TrainingRows, y: np.ndarray, weights: np.ndarray) -> None:
        if self.multi_class == "ovr" and self.decision_function_shape == "ovo":
            raise ValueError("decision_function_shape='ovo' needs multi_class='ovo'.")
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("The number of classes has to be greater than one; got 1 class")
        one_vs_rest = self.multi_class == "ovr"
        earlier = None
        if self.warm_start and np.array_equal(classes, getattr(self, "classes_", ())):
            functions = len(multiclass.contests(len(classes), one_vs_rest))
            earlier = self._earlier_coefficients(len(y), functions)
        self.classes_, self.class_weight_ = classes, self._class_weights(classes, y)
        fitted = self._fit_contests(
            rows, codes, weights * self.class_weight_[codes], weights, earlier
        )

        self.fit_status_ = self._check_solutions(fitted.solutions) if fitted.solutions else 0
        self.n_iter_ = np.minimum(fitted.iterations, 2**31 - 1).astype(np.int32)
        self.probA_, self.probB_ = np.empty(0), np.empty(0)
        if fitted.sigmoids is not None:
            A, B = fitted.sigmoids.T.copy()
            self.probA_, self.probB_ = A, self._libsvm_sign * B  # for the first of two classes
        self.n_support_ = np.bincount(codes[fitted.support], minlength=len(classes)).astype(
            np.int32
        )
        self._keep_model(rows, fitted.support, fitted.coef, fitted.intercepts)

    def _fit_contests(
        self,
        rows: TrainingRows,
        codes: np.ndarray,
        costs: np.ndarray,
        weights: np.ndarray,
        earlier: Any,
    ) -> Fitted:
        classes = len(self.classes_)
        played = multiclass.contests(classes, self.multi_class == "ovr")
        self._check_classes(played, np.bincount(codes, costs, classes))
        problems = self._each_problem(played, codes, costs, earlier)
        outcomes = self._play(rows, played, problems, codes, costs, weights)
        functions, solutions, sigmoids = zip(*outcomes, strict=True)
        return Fitted(
            *multiclass.pack(played, functions, codes, classes),
            intercepts=np.array([f.intercept for f in functions]),
            iterations=np.array([s.iterations for s in solutions]),
            solutions=solutions,
            sigmoids=np.array(sigmoids) if wants_probability(self) else None,
        )

    def _class_weights(self, classes: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self.class_weight is None:
            return np.ones(len(classes))
        weights = compute_class_weight(self.class_weight, classes=classes, y=y)
        if not (np.isfinite(weights).all() and weights.min() >= 0):
            raise ValueError(f"class_weight must be finite and not negative: {self.class_weight}")
        return weights

    def _each_problem(
        self, played: Sequence[Contest], codes: np.ndarray, costs: np.ndarray, earlier: Any = None
    ) -> Iterator[Problem | None]:
        members = multiclass.members_of(codes, costs, len(self.classes_))
        for k, contest in enumerate(played):
            rows, positives = multiclass.rows_of(contest, members)
            guess = None if earlier is None else earlier[[k]].toarray()[0, rows]
            both_sides = 0 < positives < len(rows)
            yield self._formulate(rows, positives, costs[rows], guess) if both_sides else None

    def _play(
        self,
        rows: TrainingRows,
        played: Sequence[Contest],
        problems: Iterator[Problem | None],
        codes: np.ndarray,
        costs: np.ndarray,
        weights: np.ndarray,
    ) -> Iterator[Outcome]:
        """Solve many contests and their folds at a time, so that they share kernel rows."""
        pairwise = self.multi_class == "ovo" and len(played) > 1
        segments = codes if pairwise else None
        size = 2 * len(codes) / len(self.classes_) if pairwise else len(codes)
        at_once = max(1, int(BATCH_VALUES / size))
        rng = check_random_state(self.random_state) if wants_probability(self) else None
        totals = np.bincount(codes, costs, len(self.classes_))

        for first in range(0, len(played), at_once):
            batch = played[first : first + at_once]
            matches = [p and self._match(p, costs, rng) for p in islice(problems, len(batch))]
            queue = [p for match in matches if match for p in (match.problem, *match.trials)]
            with progress.part(first / len(played), (first + len(batch)) / len(played)):
                solved = iter(rows.solve(queue, segments) if queue else ())
            for contest, match in zip(batch, matches, strict=True):
                yield match.outcome(solved, rng and weights) if match else walkover(contest, totals)

    def _match(
        self, problem: Problem, costs: np.ndarray, rng: np.random.RandomState | None
    ) -> Match:
        positives = int(np.count_nonzero(problem.upper))
        folds = probability.stratified_folds(len(problem.rows), positives, rng) if rng else []
        trials = [self._formulate(problem.rows, positives, costs[problem.rows] * ~f) for f in folds]
        return Match(problem, positives, folds, trials)

    def _problems(self, y: Any, weights: np.ndarray) -> list[Problem | None]:
        known = {label: code for code, label in enumerate(self.classes_.tolist())}
        if unknown := set(y.tolist()) - set(known):
            raise ValueError(f"y has a class that the model was not fitted on: {unknown.pop()!r}")
        codes = np.array([known[label] for label in y.tolist()])
        costs = weights * self.class_weight_[codes]
        return list(self._each_problem(self._contests(), codes, costs))

    def _contests(self) -> list[Contest]:
        return multiclass.contests(len(self.classes_), not self._is_pairwise())

    def _name_of(self, contest: Contest) -> str:
        other = "rest" if contest.negative == multiclass.REST else self.classes_[contest.negative]
        return f"{self.classes_[contest.positive]} vs {other}"

    def _function_names(self) -> list[str]:
        return [self._name_of(contest) for contest in self._contests()]

    def _is_pairwise(self) -> bool:
        """Whether the fitted model has several one-vs-one functions."""
        return 1 < self.dual_coef_.shape[0] < len(self.classes_)

    def _weights(self) -> Any:
        if self._is_pairwise():
            return multiclass.unpack_pairs(self._dense_dual_coef(), self.n_support_)
        return super()._weights()

    def _has_its_functions(self) -> bool:
        k = len(self.classes_)
        layouts = [((k - 1,), (k * (k - 1) // 2,))] + [((k,), (k,))] * (k > 2)
        found = self.dual_coef_.shape[:-1], self.intercept_.shape
        return found in layouts and len(self.n_support_) == k

    def _in_batches(
        self, X: Any, reduce: Callable[[np.ndarray], np.ndarray], signs_only: bool = False
    ) -> np.ndarray:
        """`reduce` of the functions' values, without ever holding them for all of a large X."""
        X = self._check_for_prediction(X)
        step = max(256, BATCH_VALUES // len(self.intercept_))

        def answer(rows: Any) -> np.ndarray:
            return reduce(self._sums(rows, signs_only=signs_only) + self.intercept_)

        if callable(self.kernel) or X.shape[0] <= step:
            return answer(X)
        return np.concatenate([answer(X[at : at + step]) for at in range(0, X.shape[0], step)])

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, one value a row, positive for `classes_[1]`. With more, a column for
        each class, or for each pair if `decision_function_shape="ovo"`."""

        def shaped(values: np.ndarray) -> np.ndarray:
            if len(self.classes_) == 2:
                return values[:, 0]
            if self._is_pairwise() and self.decision_function_shape == "ovr":
                return multiclass.class_scores(values, len(self.classes_))
            return values

        return self._in_batches(X, shaped)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class. A value of exactly 0 counts for the later class of its pair, and tied
        votes go to the earliest class unless `break_ties` is set."""
        self._require_fit()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        by_votes = len(self.classes_) == 2 or (self._is_pairwise() and not self.break_ties)

        def winners(values: np.ndarray) -> np.ndarray:
            if len(self.classes_) == 2:
                return (values[:, 0] >= 0).astype(np.intp)
            if by_votes:
                return multiclass.most_voted(values, len(self.classes_), thread_count(self.n_jobs))
            if self._is_pairwise():
                values = multiclass.class_scores(values, len(self.classes_))
            return values.argmax(axis=1)

        return self.classes_[self._in_batches(X, winners, signs_only=by_votes)]

    @available_if(_has_probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability. Needs `probability=True` when fitting."""
        self._require_fit()
        if not self.probA_.shape == self.probB_.shape == self.intercept_.shape:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )

        def probabilities(values: np.ndarray) -> np.ndarray:
            p = probability.sigmoid(self._libsvm_sign * values, self.probA_, self.probB_)
            if len(self.classes_) == 2:
                return np.hstack([p, 1 - p])
            if self._is_pairwise():
                return probability.couple(p, len(self.classes_))
            return p / p.sum(axis=1, keepdims=True)

        return self._in_batches(X, probabilities)

    @available_if(_has_probability)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))
