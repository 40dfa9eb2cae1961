"""What `evaluate` finds for molecules, whose close relatives make ordinary folds easy."""

from dataclasses import dataclass
from typing import Any

from widemargin.results.evaluation import Evaluation
from widemargin.targets.metrics import shown
from widemargin.text import in_prose, option


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScaffoldEvaluation(Evaluation):
    """An evaluation that also has `scaffold_metrics`, from folds that keep each scaffold whole."""

    scaffold_metrics: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        return super().to_dict() | {"scaffold_metrics": self.scaffold_metrics}

    @property
    def conclusion(self) -> str:
        """The score against its baseline, and that on new scaffolds, in words."""
        title = in_prose(self.held_out.title(self.metric))
        score = shown(self.metric, self.scaffold_metrics.get(self.metric))
        return (
            f"{super().conclusion} On molecules with new scaffolds, {title} is {score} "
            f"({option('groups', 'scaffold')})."
        )
