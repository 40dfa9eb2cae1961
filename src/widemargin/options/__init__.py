"""Every option of the commands, declared once. Flags, docstrings and checks come from that.

`catalogue` has the declarations. Nothing here imports NumPy, so that `--help` answers at once.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from types import SimpleNamespace
from typing import Any, Self

from widemargin.options.catalogue import TrainOptions
from widemargin.options.declaration import declared_in


class Options(SimpleNamespace):
    """Checked options, as attributes. Those of `train` are always there, if only as defaults.

    Each has one form: `ignore`, `trust`, `keep`, `rivals` and `preprocess` are lists of strings,
    `range` is a pair, and `threshold` is a rule and its level. In a `Learner`, `kernel` is a list
    too, and names and labels are spelled as in the data.
    """

    @classmethod
    def of(cls, declared: type, keywords: Mapping[str, Any]) -> Self:
        """From the keywords of a function that takes the options `declared`. None is not given."""
        own = declared_in(declared)
        values = {name: each.default for name, each in (declared_in(TrainOptions) | own).items()}
        for name, value in keywords.items():
            if name not in own:
                raise TypeError(f"unexpected keyword argument {name!r}{_suggestion(name, own)}")
            if value is not None:
                values[name] = own[name].checked(name, value)
        return cls(**values)

    def replace(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)

    def given(self, group: type) -> dict[str, Any]:
        """The options of one group of the catalogue that are not at their defaults."""
        values = vars(self)
        declared = declared_in(group).items()
        return {name: values[name] for name, each in declared if values[name] is not each.default}


def _suggestion(name: str, known: Mapping[str, Any]) -> str:
    like = get_close_matches(name, known, n=1)
    return f"; did you mean {like[0]!r}?" if like else ""
