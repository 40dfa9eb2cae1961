"""What a reader needs in order to check a score, or to get it again."""

from typing import NamedTuple

from widemargin.validation.predictions import Predictions


class Provenance(NamedTuple):
    checksums: dict[str, str]  # each file's SHA-256, by its name
    design: str  # how the rows were divided
    reason: str  # and why so
    choices: list[str]  # each fold's model
    held_out: Predictions
    estimator_type: str  # as scikit-learn names it
    is_learnt: bool  # whether the models are sums of learnt kernels' machines
