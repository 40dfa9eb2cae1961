"""The candidate SVMs for a table of some shape, and their held-out decision values."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from widemargin import progress
from widemargin.auto.wide.losses import SETTINGS, along_C, mean_loss
from widemargin.auto.wide.scaling import Scaling
from widemargin.auto.wide.steps import STEPS, by_correlation, by_kind
from widemargin.auto.wide.stretch import Stretch, View
from widemargin.auto.work import Workers
from widemargin.deadline import Deadline
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.folds import Split
from widemargin.engine.kernels import Kernel
from widemargin.engine.samples import Samples

# A way to a distance: where it starts, and then its steps. Each beginning of one is a design too.
Design = tuple[str, ...]

FOR_WIDE: list[Design] = [
    ("soft", "gradient", "gradient"),
    ("soft", "relevance", "gradient"),
    ("soft", "sharp relevance"),
    ("correlated", "gradient"),
    ("correlated", "relevance"),
]
FOR_WIDE_DENSE: list[Design] = [("soft", "shrink"), ("soft", "relevance", "relevance", "shrink")]
FOR_SPARSE: list[Design] = [("plain", "gradient"), ("plain", "relevance")]
FOR_MIXED: list[Design] = [("mixed", "gradient")]
FOR_ORDERED: list[Design] = [("plain", "whiten"), ("plain", "whiten deeply")]

# Gamma is in units of the median distance. Every design is tried with these two kernels, of which
# the second is nearly linear.
FIRST_KERNELS = Kernel("exponential", 0.25), Kernel("rbf", 1 / 32)
# With more rows than columns, the best few designs get these too.
FINALISTS = 7
MORE_KERNELS = (
    *(Kernel("rbf", gamma) for gamma in (0.125, 0.5, 2.0)),
    Kernel("exponential", 1.5),
    *(Kernel("laplacian", gamma) for gamma in (0.25, 1.5)),
)
CS_FOR_CLASSES, CS_FOR_NUMBERS, CS_FOR_FEW_ROWS = (0.15, 1, 6, 36), (0.3, 2, 16, 128), (4, 32)
# Each thread holds about this many bytes for each pair of rows.
BYTES_FOR_A_PAIR, MOST_BYTES = 40, 2**30


class Candidate(NamedTuple):
    design: Design
    kernel: Kernel
    C: float


class Findings(NamedTuple):
    """What a design gave on one split: held-out values, and the stretches that are needed again."""

    values: dict[Candidate, np.ndarray]
    stretches: dict[tuple[int, Design], Stretch]


class Candidates:
    """The samples' weights include their classes', and a regression's target is standardised."""

    def __init__(self, samples: Samples, ordered: bool, workers: Workers) -> None:
        self.samples, count = samples, len(samples.weights)
        self._workers = workers.at_most(MOST_BYTES // (BYTES_FOR_A_PAIR * count**2))
        plain, soft = Scaling.learn(samples.X)
        if not (width := len(soft.columns)):
            raise ValueError("Every column of X is constant, so there is nothing to learn from.")
        self.scalings = {"plain": plain, "soft": soft, "correlated": soft, "mixed": plain}
        self.designs = FOR_WIDE + (FOR_SPARSE if soft.sparse else FOR_WIDE_DENSE)
        self._for_spectra = FOR_ORDERED if ordered and not soft.sparse else []
        self.designs = list(dict.fromkeys(self.designs + self._for_spectra))
        self.more_kernels = MORE_KERNELS if width <= count or ordered else ()
        self.Cs: Sequence[float] = CS_FOR_NUMBERS if samples.classes is None else CS_FOR_CLASSES
        self.Cs = self.Cs if self.more_kernels else CS_FOR_FEW_ROWS

        softened, unweighted = soft.apply(samples.X), Stretch.of_columns(np.ones(width))
        self._starts = {
            "soft": View(softened, unweighted),
            "correlated": View(softened, by_correlation(softened)),
        }
        if soft.sparse or self._for_spectra:
            self._starts["plain"] = View(plain.apply(samples.X), unweighted)
        if soft.sparse and (stretch := by_kind(self._starts["plain"].scaled)):
            self._starts["mixed"] = View(self._starts["plain"].scaled, stretch)
            self.designs = FOR_MIXED + self.designs
        for view in self._starts.values():
            view.measures(FIRST_KERNELS[0])

    def views(self, design: Design, samples: Samples) -> Iterator[tuple[Design, View]]:
        """Each beginning of the design with its view, as these samples teach it."""
        view = self._starts[design[0]]
        for length in range(1, len(design) + 1):
            if length > 1:
                view = View(view.scaled, STEPS[design[length - 1]](view, samples))
            yield design[:length], view

    def cross_validate(
        self, splits: Sequence[Split], deadline: Deadline
    ) -> dict[Candidate, np.ndarray]:
        """Each candidate's values, by entry of `HeldOut.of(splits)` and by function."""
        owner = {d[:n]: d for d in reversed(self.designs) for n in range(1, len(d) + 1)}

        def screen(k: int, design: Design) -> Findings:
            weights = np.zeros(len(self.samples.weights))
            weights[splits[k][0]] = self.samples.weights[splits[k][0]]
            found = Findings({}, {})
            for part, view in self.views(design, self.samples._replace(weights=weights)):
                if owner[part] == design:
                    found.values.update(self._values(part, view, FIRST_KERNELS, splits[k]))
                if self.more_kernels:
                    found.stretches[k, part] = view.stretch
            return found

        def refine(k: int, design: Design) -> Findings:
            view = View(self._starts[design[0]].scaled, stretches[k, design])
            # Plain columns keep their outliers, round which an RBF kernel swings widely.
            tame = design[0] != "plain" or design in self._for_spectra
            kernels = [kernel for kernel in self.more_kernels if tame or kernel.name != "rbf"]
            return Findings(self._values(design, view, kernels, splits[k]), {})

        with progress.part(0, 0.5 if self.more_kernels else 1):
            values, stretches = self._on_each_split(screen, self.designs, len(splits), deadline)
        if self.more_kernels and deadline.seconds_left:
            rows = HeldOut.of(splits, np.empty(0)).rows
            held_out = self.samples.take(rows, None)
            ranked = sorted(values, key=lambda candidate: mean_loss(values[candidate], held_out))
            finalists = list(dict.fromkeys(candidate.design for candidate in ranked))[:FINALISTS]
            with progress.part(0.5, 1):
                values |= self._on_each_split(refine, finalists, len(splits), deadline).values
        return values

    def _values(
        self, design: Design, view: View, kernels: Sequence[Kernel], split: Split
    ) -> dict[Candidate, np.ndarray]:
        found = {}
        for kernel in kernels:
            # A flatter kernel needs a larger C to fit as closely.
            Cs = np.array(self.Cs) * max(1, 0.25 / kernel.gamma)
            samples = self.samples._replace(X=view.matrix(kernel))
            held_out, solved = along_C(samples, [split], Cs, SETTINGS)
            for j in np.flatnonzero(solved):
                found[Candidate(design, kernel, float(Cs[j]))] = held_out.values[..., j]
        return found

    def _on_each_split(
        self,
        work: Callable[[int, Design], Findings],
        designs: list[Design],
        count: int,
        deadline: Deadline,
    ) -> Findings:
        """The values of the candidates that every split could solve. The first design has time."""

        def in_time(design: Design, k: int) -> Findings:
            has_time = design == designs[0] or deadline.seconds_left
            return work(k, design) if has_time else Findings({}, {})

        tasks = list(product(designs, range(count)))
        found: list[dict[Candidate, Any]] = [{} for _ in range(count)]
        stretches: dict[tuple[int, Design], Stretch] = {}
        for done, trial in enumerate(self._workers.map(in_time, tasks)):
            found[tasks[done][1]] |= trial.values
            stretches |= trial.stretches
            progress.report("Learning the kernel", (done + 1) / len(tasks))
        solved = (key for key in found[0] if all(key in values for values in found))
        joined = {key: np.concatenate([values[key] for values in found]) for key in solved}
        return Findings(joined, stretches)
