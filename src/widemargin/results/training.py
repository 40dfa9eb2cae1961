"""What `train` found."""

from dataclasses import dataclass
from typing import Any

from widemargin import text
from widemargin.display import Displayed
from widemargin.io import Dataset
from widemargin.results.summary import facts_of, was_searched
from widemargin.targets.scores import Scores


@dataclass(frozen=True, eq=False, repr=False)
class Training(Displayed):
    """What `train` found, as `model.training`. `print` shows it as the command does.

    Its `report` tells just this. The model's is the command's, with scores on unseen rows.

    Attributes
    ----------
    cv_score, test_score : a held-out score if nothing was searched; accuracy or R² on `test`
    fit_seconds, notes : the time to search and fit; what was inferred, dropped or filled in
    test, summary : the test's scores in full, and the model's parameters and size
    data, test_data : the checked rows. A pickle leaves them out.
    """

    cv_score: float | None
    test_score: float | None
    fit_seconds: float
    notes: list[str]
    test: Scores | None
    summary: dict[str, Any]
    data: Dataset
    test_data: Dataset | None
    experiment: Any = None  # for a report

    def to_dict(self) -> dict[str, Any]:
        """What `train --json` prints."""
        own = {"fit_seconds": self.fit_seconds, "notes": self.notes, "test_score": self.test_score}
        return self.summary | own | ({"test": self.test.to_dict()} if self.test else {})

    def facts(self) -> dict[str, str]:
        """The model and its scores in words, by heading."""
        scores = {f"Test {k}": v for k, v in self.test.facts.items()} if self.test else {}
        if not scores and was_searched(self.summary):
            scores["Score"] = "none, as the best of a search flatters: evaluate gives an honest one"
        return facts_of(self.summary) | {"Time to fit": f"{self.fit_seconds:.2f} s"} | scores

    def to_text(self, more_facts: dict[str, str] | None = None) -> str:
        """What `train` prints."""
        facts = self.facts() | (more_facts or {})
        return self.test.to_text(facts) if self.test else text.table(facts.items())

    def __repr__(self) -> str:
        return self.to_text()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"data": None, "test_data": None, "experiment": None}
