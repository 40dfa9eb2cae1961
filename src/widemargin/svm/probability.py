"""Class probabilities: a sigmoid for each contest (Platt 1999), then pairwise coupling."""

import numpy as np
from scipy.special import expit

from widemargin.svm.multiclass import pairs_of

FOLDS = 5
# No pairwise probability is taken to be nearer than this to 0 or 1.
LEAST = 1e-7


def stratified_folds(count: int, positives: int, rng: np.random.RandomState) -> list[np.ndarray]:
    """Each fold's rows as a mask. There are none where a class is too small to give each one a row.

    Cross-validation then does harm: taking a row from a tiny class moves the boundary towards that
    class, so that held-out values run against the labels. The model's own values serve instead,
    and Platt's targets keep the probabilities modest.
    """
    sizes = positives, count - positives
    if min(sizes) < FOLDS:
        return []
    fold_of_row = np.concatenate([rng.permutation(size) % FOLDS for size in sizes])
    return [fold_of_row == fold for fold in range(FOLDS)]


def fit_sigmoid(values: np.ndarray, positives: int, weights: np.ndarray) -> tuple[float, float]:
    """A and B of P(positive) = 1 / (1 + exp(A f + B)). The positive rows come first.

    A is always negative, so that the probability never falls as f rises.
    """
    negatives = len(values) - positives
    targets = np.repeat(
        [(positives + 1) / (positives + 2), 1 / (negatives + 2)], [positives, negatives]
    )
    weights = weights / weights.sum()
    centre = (weights * values).sum()
    spread = np.sqrt((weights * (values - centre) ** 2).sum())
    spread = spread if spread > 1e-9 * abs(centre) else 1.0
    design = np.array([(values - centre) / spread, np.ones(len(values))])

    def loss(line: np.ndarray) -> float:
        logit = line[0] * design[0] + line[1]
        return float((weights * (np.logaddexp(0, logit) - targets * logit)).sum())

    rate = (weights * targets).sum()
    prior = line = np.array([0.0, np.log(rate / (1 - rate))])
    for _ in range(100):  # Newton's method, with backtracking
        p = expit(line[0] * design[0] + line[1])
        gradient = np.einsum("in,n->i", design, weights * (p - targets))
        hessian = np.einsum("in,jn,n->ij", design, design, weights * p * (1 - p))
        step = np.linalg.solve(hessian + 1e-12 * np.eye(2), gradient)
        if gradient @ step < 1e-14:
            break
        present = loss(line)
        while loss(line - step) > present and np.abs(step).max() > 1e-12:
            step /= 2
        line = line - step
    flattest = 1e-3
    slope, level = line if line[0] > flattest else (flattest, prior[1])
    return -slope / spread, slope * centre / spread - level


def sigmoid(values: np.ndarray, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return np.clip(expit(-(A * values + B)), LEAST, 1 - LEAST)


def couple(pairwise: np.ndarray, classes: int) -> np.ndarray:
    """From P(i | i or j) for each pair to P(i), by Wu, Lin and Weng's (2004) second method.

    It stops where LIBSVM does, so that a model gives the same probabilities in both.
    """
    r = np.zeros((len(pairwise), classes, classes))
    first, second = pairs_of(classes)
    r[:, first, second], r[:, second, first] = pairwise, 1 - pairwise
    Q = -r * r.transpose(0, 2, 1)
    Q[:, np.arange(classes), np.arange(classes)] = (r**2).sum(axis=1)

    result = np.empty((len(pairwise), classes))
    open_rows, p = np.arange(len(pairwise)), np.full_like(result, 1 / classes)
    for _ in range(max(100, classes)):
        result[open_rows] = p
        Qp = np.einsum("nij,nj->ni", Q, p)
        pQp = (p * Qp).sum(axis=1)
        going = np.abs(Qp - pQp[:, None]).max(axis=1) >= 0.005 / classes
        if not going.any():
            break
        open_rows, Q, p, Qp, pQp = open_rows[going], Q[going], p[going], Qp[going], pQp[going]
        for t in range(classes):
            change = (pQp - Qp[:, t]) / Q[:, t, t]
            total = 1 + change
            p[:, t] += change
            pQp = (pQp + change * (change * Q[:, t, t] + 2 * Qp[:, t])) / total**2
            Qp = (Qp + change[:, None] * Q[:, t]) / total[:, None]
            p /= total[:, None]
    return result
