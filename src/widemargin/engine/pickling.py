"""Pickles carry a version, so that a release can bring older ones up to date, and refuse newer."""

from typing import Any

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
