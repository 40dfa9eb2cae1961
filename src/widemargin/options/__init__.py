"""Every option of the commands, declared once. Flags, docstrings and checks come from that.

`catalogue` has the declarations. Nothing here imports NumPy, so that `--help` answers at once.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, Self

from widemargin.options.catalogue import TrainOptions
from widemargin.options.declaration import declared_in


class Options(SimpleNamespace):
    """Checked options, as attributes. Those of `train` are always there, if only as defaults."""

    @classmethod
    def of(cls, declared: type, keywords: Mapping[str, Any]) -> Self:
        """From the keywords of a function that takes the options `declared`. None is not given."""
        own = declared_in(declared)
        values = {name: each.default for name, each in (declared_in(TrainOptions) | own).items()}
        for name, value in keywords.items():
            if name not in own:
                raise TypeError(f"got an unexpected keyword argument {name!r}")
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
