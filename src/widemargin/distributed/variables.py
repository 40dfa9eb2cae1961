"""A problem's variables as the driver holds them: a few numbers each, and none of X."""

import numpy as np

from widemargin.svm.dual import Problem


class Variables:
    """`up` is what each variable gains by rising and `down` what it loses by falling: infinite
    where a bound bars the move. The KKT gap is the most that a pair in one group could gain."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        size = len(problem.rows)
        split = size if problem.split is None else problem.split
        self.groups = [slice(0, split), slice(split, size)][: 1 + (split < size)]
        self.beta = np.zeros(size)
        self.residual = problem.target.astype(np.float64)
        self._shuffled = [
            group.start + np.random.default_rng(0).permutation(group.stop - group.start)
            for group in self.groups
        ]
        self._assess()

    def move(self, chosen: np.ndarray, beta: np.ndarray, product: np.ndarray) -> None:
        """Give some variables new values. `product` is the kernel matrix times their steps."""
        self.residual -= product
        if self.problem.ridge is not None:
            self.residual[chosen] -= self.problem.ridge[chosen] * (beta - self.beta[chosen])
        self.beta[chosen] = beta
        self._assess()

    def _assess(self) -> None:
        problem, beta = self.problem, self.beta
        self.up = self.residual + np.where(beta < 0, problem.epsilon, -problem.epsilon)
        self.down = self.residual + np.where(beta > 0, -problem.epsilon, problem.epsilon)
        self.up[beta >= problem.upper] = -np.inf
        self.down[beta <= problem.lower] = np.inf
        self.ranges = [(self.up[group].max(), self.down[group].min()) for group in self.groups]
        self.gap = float(max(0.0, *(highest - lowest for highest, lowest in self.ranges)))

    def _middles(self) -> list[float]:
        ends = ([end for end in pair if np.isfinite(end)] or [0.0] for pair in self.ranges)
        return [float(np.mean(pair)) for pair in ends]

    def tolerance(self) -> float:
        if not self.problem.relative_tol:
            return self.problem.tol
        first, *second = self._middles()
        scale = (second[0] - first) / 2 if second else abs(first)
        return self.problem.tol * min(max(scale, 0.0), 1.0)

    def thresholds(self) -> tuple[float, float]:
        """As the core's solver finds them."""
        found = [*self._middles(), 0.0]
        if len(self.groups) == 2 and np.isinf([self.ranges[0][0], self.ranges[1][1]]).any():
            for g, last_vector in enumerate((self.ranges[0][1], self.ranges[1][0])):
                found[g] = last_vector if np.isfinite(last_vector) else found[g]
        for g, group in enumerate(self.groups):
            if (free := self.up[group] == self.down[group]).any():
                found[g] = self.up[group][free].mean()
        return found[0], found[1]

    def working_set(self, size: int, previous: np.ndarray) -> np.ndarray:
        """Up to half are free variables, those of the previous set first. The rest are the worst
        violators from each end of each group in turn. Ties fall as if the rows were shuffled."""
        free = self.up == self.down
        everyone = np.concatenate(self._shuffled)
        kept = _distinct(np.concatenate([previous[free[previous]], everyone[free[everyone]]]))
        kept = kept[: size // 2]
        ends = [
            _least(keys, members, size)
            for members in self._shuffled
            for keys in (-self.up, self.down)
        ]
        turn = np.concatenate([np.arange(len(end)) for end in ends])
        worst = np.concatenate(ends)[np.argsort(turn, kind="stable")]
        chosen = _distinct(np.concatenate([kept, worst]))[:size]
        return chosen[::-1]  # so that newcomers are the first to be kept next time

    def subproblem(self, chosen: np.ndarray, rows: np.ndarray, tol: float) -> Problem:
        """The problem of the best steps for the `chosen` variables, which ascend.

        All the others act through the residuals, which are its targets. With epsilon, each
        variable keeps for this round to the side of zero that it is on or is drawn to.
        """
        problem, beta = self.problem, self.beta[chosen]
        lower, upper, side = self._limits(chosen)
        return Problem(
            rows.astype(np.int32),
            self.residual[chosen] - problem.epsilon * side,
            lower - beta,
            upper - beta,
            tol,
            ridge=None if problem.ridge is None else problem.ridge[chosen],
            split=None if problem.split is None else int(np.searchsorted(chosen, problem.split)),
        )

    def after(self, chosen: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The values that a subproblem's steps lead to. A step to a bound lands exactly on it."""
        beta = self.beta[chosen]
        lower, upper, _ = self._limits(chosen)
        landings = [steps <= lower - beta, steps >= upper - beta]
        return np.select(landings, [lower, upper], np.clip(beta + steps, lower, upper))

    def _limits(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lower, upper = self.problem.lower[chosen], self.problem.upper[chosen]
        if not self.problem.epsilon:
            return lower, upper, np.zeros(len(chosen))
        beta = self.beta[chosen]
        positive = np.where(beta, beta > 0, self.residual[chosen] > self._middles()[0])
        return np.where(positive, 0, lower), np.where(positive, upper, 0), 2.0 * positive - 1


def _least(keys: np.ndarray, members: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` members with the least finite keys, in order of their keys."""
    members = members[np.isfinite(keys[members])]
    if len(members) > count:
        members = members[keys[members] <= np.partition(keys[members], count)[count]]
    return members[np.argsort(keys[members], kind="stable")[:count]]


def _distinct(values: np.ndarray) -> np.ndarray:
    return values[np.sort(np.unique(values, return_index=True)[1])]
