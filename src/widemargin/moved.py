"""Where the classes that old pickles name are now. Model files name no module.

A pickle imports each class's module. If that is gone, this finder makes it up from MOVED.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each old module's classes, and their new places. All are within the package.
MOVED = {
    "auto.scaling": {"Scaling": "auto.wide.scaling.Scaling"},
    "auto.stretch": {"Stretch": "auto.wide.stretch.Stretch"},
    "comparison.outcomes": {"Outcomes": "validation.predictions.Predictions"},
    "comparison.results": {
        "Comparison": "results.comparison.Comparison",
        "Fitted": "results.comparison.Fitted",
        "Result": "results.upgrade.OldResult",
        "Skipped": "results.comparison.Skipped",
    },
    "io.models.values": {"NotSaved": "engine.pickling.NotSaved"},
    "preparation.cutoff": {"Cutoff": "targets.cutoff.Cutoff"},
    "preparation.model": {"Model": "model.Model", "Selection": "model.Selection"},
    "workflow.findings": {"Evaluation": "results.upgrade.OldEvaluation"},
    "workflow.intake": {"Intake": "results.upgrade.OldIntake"},
    "workflow.options": {"Options": "results.upgrade.OldRecord"},
    "workflow.prediction": {"Prediction": "results.prediction.Prediction"},
    "workflow.scores": {"Scores": "targets.scores.Scores"},
    "workflow.training": {"Training": "results.training.Training"},
    "workflow.validation": {"Validation": "results.upgrade.OldRecord"},
}
_PREFIX = "widemargin."


class MovedModules:
    """A finder and loader for `sys.meta_path`. It comes last, and so hides no real module."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not any(f"{_PREFIX}{old}.".startswith(f"{name}.") for old in MOVED):
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, place in MOVED.get(module.__name__.removeprefix(_PREFIX), {}).items():
            home, _, new_name = place.rpartition(".")
            setattr(module, name, getattr(import_module(_PREFIX + home), new_name))
