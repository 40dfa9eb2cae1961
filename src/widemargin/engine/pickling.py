"""Pickles carry a version, so that a release can bring older ones up to date, and refuse newer."""

from dataclasses import dataclass
from typing import Any, NoReturn

# Raise it when a pickled attribute changes its name or meaning. Version 1 did not state itself.
VERSION = 2
_KEY = "_pickle_version"


class Versioned:
    """A mixin for whatever holds a model."""

    def _upgrade(self, version: int) -> None:
        """Bring up to date the attributes that a pickle of this version has just set."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), _KEY: VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._upgrade(_known(vars(self).pop(_KEY, 1)))

    def __reduce__(self) -> tuple[Any, ...]:
        return blank, (type(self), VERSION), self.__getstate__()


@dataclass(frozen=True)
class NotSaved:
    """Stands for a scorer or splitter that a model file could not bring back. Using it says so."""

    parameter: str
    description: str

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            f"{self.parameter} was {self.description}, which the model file could not bring back; "
            f"give it again with set_params({self.parameter}=...)"
        )

    split = get_n_splits = __call__


def fitted_state(estimator: Any) -> dict[str, Any]:
    """All that fitting gave an estimator of ours."""
    attributes = vars(estimator).items()
    return {name: value for name, value in attributes if name[-1] == "_" and name[0] != "_"}


def blank(kind: type, version: int) -> Any:
    """Pickles call this before they load attributes, whose classes this release may lack."""
    _known(version)
    return object.__new__(kind)


def _known(version: int) -> int:
    if version > VERSION:
        raise ValueError(
            f"the pickle has version {version}, newer than the {VERSION} that this widemargin "
            "reads; upgrade widemargin"
        )
    return version
