"""The winner of a one-vs-one vote from a few of its pairs; see `cpp/kernel/tournament.hpp`."""

from typing import Any

import numpy as np

from widemargin import _core
from widemargin.engine import sparse as sp
from widemargin.engine.expansion import Expansion
from widemargin.engine.multiclass import OneVsOne
from widemargin.engine.storage import core_matrix

# Among fewer, one class's pairs use nearly all the vectors.
FEWEST_CLASSES = 5


class Tournament:
    """The expansion's weights are CSR."""

    def __init__(
        self, expansion: Expansion, intercept: np.ndarray, scheme: OneVsOne, threads: int
    ) -> None:
        vectors, weights = expansion.vectors, expansion.weights
        speaks_for = sp.csr_array(scheme.signs.T @ weights > 0, dtype=float)
        shares = speaks_for.multiply(1 / np.maximum(speaks_for.sum(axis=1), 1)[:, None])
        centres = expansion.storage.arrange(sp.csr_array(shares) @ vectors, threads)
        self.expansion = expansion
        self.core = _core.Tournament(
            expansion.core, core_matrix(weights), core_matrix(centres), -intercept, threads
        )

    def winners(self, X: Any, threads: int) -> np.ndarray:
        """Each row's class, or -1 where it takes the full vote."""
        winners = np.empty(X.shape[0], np.int32)
        for place, rows in self.expansion.blocks(X, threads):
            self.core.play(rows, winners[place], threads)
        return winners
