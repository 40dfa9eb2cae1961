"""A problem's variables as the outer loop holds them: a few numbers each, and none of X."""

import numpy as np

from widemargin.engine.dual import Problems
from widemargin.engine.runs import Runs


class Variables:
    """`up` is what each variable gains by rising and `down` what it loses by falling: infinite
    where a bound bars the move. The KKT gap is the most that a pair in one group could gain."""

    def __init__(self, problem: Problems) -> None:
        self.problem = problem
        self.groups = problem.groups
        self.beta = np.zeros(len(problem.rows))
        self.residual = problem.target.astype(np.float64)
        self._rng = np.random.default_rng(0)
        self._rise, self._fall = np.empty((2, len(self.beta)))  # `up` and `down` less the residual
        self._assess(slice(None))

    def move(self, chosen: np.ndarray, beta: np.ndarray, product: np.ndarray) -> None:
        """Give some variables new values. `product` is the kernel matrix times their steps."""
        self.residual -= product
        if self.problem.ridge is not None:
            self.residual[chosen] -= self.problem.ridge[chosen] * (beta - self.beta[chosen])
        self.beta[chosen] = beta
        self._assess(chosen)

    def renew(self, which: np.ndarray, product: np.ndarray) -> None:
        """Make some residuals afresh. `product` is their rows of the kernel matrix times β."""
        self.residual[which] = self.problem.target[which] - product
        if self.problem.ridge is not None:
            self.residual[which] -= self.problem.ridge[which] * self.beta[which]
        self._assess(which)

    def _assess(self, moved: np.ndarray | slice) -> None:
        self._rise[moved], self._fall[moved] = self._offsets(moved, self.beta[moved])
        with np.errstate(invalid="ignore"):  # the loop looks for overflow
            self.up, self.down = self.residual + self._rise, self.residual + self._fall
        self.ranges = [(self.up[group].max(), self.down[group].min()) for group in self.groups]
        self.gap = float(max(0.0, *(highest - lowest for highest, lowest in self.ranges)))

    def _offsets(self, which: np.ndarray | slice, beta: np.ndarray) -> tuple[np.ndarray, ...]:
        """What epsilon and the bounds add to `up` and `down`, if these variables are at `beta`."""
        problem, epsilon = self.problem, self.problem.epsilon
        rise, fall = np.where(beta < 0, epsilon, -epsilon), np.where(beta > 0, -epsilon, epsilon)
        can_rise, can_fall = beta < problem.upper[which], beta > problem.lower[which]
        return np.where(can_rise, rise, -np.inf), np.where(can_fall, fall, np.inf)

    def violations(self, which: np.ndarray, beta: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """What each would gain by its better move from `beta`: negative if firmly at a bound.

        `slopes` are the residuals there, less the threshold.
        """
        rise, fall = self._offsets(which, beta)
        return np.maximum(slopes + rise, -(slopes + fall))

    def present_violations(self) -> np.ndarray:
        """Those of all the variables, where they are."""
        pairs = zip(self.groups, self.thresholds(), strict=False)
        return np.concatenate([np.maximum(self.up[g] - at, at - self.down[g]) for g, at in pairs])

    def count_free(self) -> int:
        return int(np.count_nonzero(self.up == self.down))

    def _middles(self) -> list[float]:
        ends = ([end for end in pair if np.isfinite(end)] or [0.0] for pair in self.ranges)
        return [float(np.mean(pair)) for pair in ends]

    def tolerance(self) -> float:
        if not self.problem.relative_tol:
            return self.problem.tol.item()
        first, *second = self._middles()
        scale = (second[0] - first) / 2 if second else abs(first)
        return self.problem.tol.item() * min(max(scale, 0.0), 1.0)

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

    def working_set(self, size: int, previous: np.ndarray, sampled: bool) -> np.ndarray:
        """Up to half are free variables, those of the previous set first. The rest come from each
        end of each group in turn: the worst violators, or if `sampled` any violators.

        Far from the optimum the worst are all alike, so few of them move, and they pull the model
        from side to side. A sample stands for the whole.
        """
        waiting = self.up == self.down
        kept = previous[waiting[previous]]
        waiting[kept] = False
        chosen = [np.concatenate([kept, self._rng.permutation(waiting.nonzero()[0])])[: size // 2]]
        taken = np.zeros(len(self.beta), bool)
        taken[chosen[0]] = True
        ends = [
            (group, violations, np.isfinite(violations))
            for group, threshold in zip(self.groups, self.thresholds(), strict=False)
            for violations in (self.up[group] - threshold, threshold - self.down[group])
        ]
        ends.sort(key=lambda end: np.count_nonzero(end[2]))  # a short end leaves room for others
        for turn, (group, violations, can_move) in enumerate(ends):
            count = (size - sum(map(len, chosen))) // (len(ends) - turn)
            found = np.flatnonzero(can_move & ~taken[group])
            if len(found) > count:
                found = found[self._worst(violations[found], count, sampled)]
            chosen.append(group.start + found)
            taken[chosen[-1]] = True
        return np.concatenate([self._rng.permutation(np.concatenate(chosen[1:])), chosen[0]])

    def _worst(self, violations: np.ndarray, count: int, sampled: bool) -> np.ndarray:
        """The very worst is always among them, which ensures progress."""
        keys = violations
        if sampled:
            keys = np.where(violations > 0, self._rng.random(len(keys)), violations)
            keys[violations.argmax()] += 1
        return np.argpartition(keys, -count)[-count:]

    def subproblem(self, chosen: np.ndarray, rows: np.ndarray, tol: float) -> Problems:
        """The problem of the best steps for the `chosen` variables, which ascend.

        All the others act through the residuals, which are its targets. With epsilon, each
        variable keeps for this round to the side of zero that it is on or is drawn to.
        """
        problem, beta = self.problem, self.beta[chosen]
        lower, upper, side = self._limits(chosen)
        return Problems(
            Runs([len(chosen)]),
            rows.astype(np.int32),
            self.residual[chosen] - problem.epsilon * side,
            lower - beta,
            upper - beta,
            np.array([tol]),
            ridge=None if problem.ridge is None else problem.ridge[chosen],
            split=None if problem.split is None else np.searchsorted(chosen, problem.split),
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
