"""A trained SVM's predictions: from rows to its functions' values, classes and probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from widemargin.engine import fitting
from widemargin.engine.expansion import Expansion
from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import OneVsOne, OneVsRest, Scheme
from widemargin.engine.probability import sigmoid
from widemargin.engine.rows import RemoteRows
from widemargin.engine.sparse import dense, issparse
from widemargin.engine.tournament import FEWEST_CLASSES, Tournament


class Machine:
    """Functions f(x) = Σ weightsᵢ K(vectorsᵢ, x) + intercept, made ready for rows that are checked.

    `weights` and `accuracy` are as for `Expansion`. With a precomputed kernel, `vectors` selects
    the columns of X that hold their kernel values. `sigmoids` are A and B as LIBSVM has them: they
    give the probability of each function's earliest class.
    """

    def __init__(
        self,
        kernel: Kernel,
        vectors: Any,
        weights: Any,
        intercept: np.ndarray,
        scheme: Scheme,
        sigmoids: tuple[np.ndarray, np.ndarray],
        accuracy: float,
        threads: int,
    ) -> None:
        self.kernel, self.vectors, self.weights = kernel, vectors, weights
        self.intercept, self.scheme, self.sigmoids = intercept, scheme, sigmoids
        self._expansion = None
        self._tournament: Tournament | None = None
        if kernel.name != "precomputed" and weights.shape[1]:
            self._expansion = Expansion(vectors, weights, kernel, accuracy, threads)

    def values(self, X: Any, threads: int, signs_only: bool = False) -> np.ndarray:
        """A column for each function. With `signs_only`, a value is rough but its sign is sure."""
        return self._in_batches(X, threads, np.asarray, signs_only)

    def scores(self, X: Any, threads: int) -> np.ndarray:
        """A column for each class, or one value a row if there is one function."""
        return self._in_batches(X, threads, self.scheme.scores)

    def classes(self, X: Any, threads: int) -> np.ndarray:
        """Each row's place among the classes."""
        tournament = None if isinstance(X, RemoteRows) else self._tournament_for(threads)
        if tournament is None:
            return self._by_every_function(X, threads)
        winners = tournament.winners(X, threads)
        rest = np.flatnonzero(winners < 0)
        if len(rest):
            whole = len(rest) == len(winners)
            winners[rest] = self._by_every_function(X if whole else X[rest], threads)
        return winners

    def _tournament_for(self, threads: int) -> Tournament | None:
        scheme, expansion = self.scheme, self._expansion
        if not isinstance(scheme, OneVsOne) or scheme.classes < FEWEST_CLASSES:
            return None
        if expansion is None or self.kernel.name == "linear" or not issparse(self.weights):
            return None
        if self._tournament is None:
            self._tournament = Tournament(expansion, self.intercept, scheme, threads)
        return self._tournament

    def _by_every_function(self, X: Any, threads: int) -> np.ndarray:
        by_votes = not isinstance(self.scheme, OneVsRest)
        return self._in_batches(X, threads, lambda v: self.scheme.predict(v, threads), by_votes)

    def probabilities(self, X: Any, threads: int) -> np.ndarray:
        """A column for each class."""

        def coupled(values: np.ndarray) -> np.ndarray:
            by_function = sigmoid(self.scheme.libsvm_sign * values, *self.sigmoids)
            return self.scheme.probabilities(by_function, threads)

        return self._in_batches(X, threads, coupled)

    def sums(self, X: Any, threads: int, signs_only: bool = False) -> np.ndarray:
        """The values without their intercepts."""
        functions, vectors = self.weights.shape
        if not vectors:
            return np.zeros((X.shape[0], functions))
        cuts = -self.intercept if signs_only else None
        if self._expansion is None:
            sums = (self.weights @ dense(X[:, self.vectors]).T).T
        elif not isinstance(X, RemoteRows):
            sums = self._expansion(X, threads, cuts)
        elif X.has_room_for(self.vectors, self.weights):
            sums = X.sums(self.vectors, self.weights, self.kernel)
        else:
            sums = self._expansion(X[np.arange(X.shape[0])], threads, cuts)
        if not np.isfinite(sums).all():
            raise ValueError(
                "The decision values are not finite: the data is too large for this kernel. "
                "Scale it."
            )
        return sums

    def _in_batches(
        self,
        X: Any,
        threads: int,
        reduce: Callable[[np.ndarray], np.ndarray],
        signs_only: bool = False,
    ) -> np.ndarray:
        """`reduce` of the functions' values, without ever holding them for all of a large X."""
        count, step = X.shape[0], max(256, fitting.BATCH_VALUES // len(self.intercept))

        def answer(rows: Any) -> np.ndarray:
            values = self.sums(rows, threads, signs_only)
            values += self.intercept
            return reduce(values)

        if count <= step:
            return answer(X)
        answers = []
        for first in range(0, count, step):
            end = min(first + step, count)
            rows = X.subset(np.arange(first, end)) if isinstance(X, RemoteRows) else X[first:end]
            answers.append(answer(rows))
        return np.concatenate(answers)
