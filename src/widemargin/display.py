"""Models and results as pages, and in a notebook.

`report/` draws them. It stands above them all and is slow to import, so it is found by its name.
"""

import os
from importlib import import_module
from typing import Any


class Reported:
    """A mixin for whatever has a page. `report/cards.py` must know it."""

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page, as the commands' `--report` does.

        The page of a model from `train` has scores on unseen rows. Without a test set that takes
        outer folds, and so several fits more. That of an evaluation takes one fit more. What was
        saved or pickled has no rows to fit, and its page tells only what it holds.

        Parameters
        ----------
        path : str or path
            A file that is there already is replaced only once the page is whole.
        """
        _cards().write_report(self, path)


class Displayed(Reported):
    """A notebook shows its table and main plot. Nothing is fitted for that."""

    def _repr_html_(self) -> str:
        return _cards().html_of(self)


def _cards() -> Any:
    return import_module("widemargin.report.cards")
