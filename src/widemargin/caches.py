"""Work that is done once for a model. It is kept beside it, and so is in no pickle or file."""

import atexit
from typing import Any
from weakref import WeakKeyDictionary

_caches: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()
# A thread can keep a model alive past the end, and the core would report its part as leaked.
atexit.register(_caches.clear)


def cache_of(owner: Any) -> dict[Any, Any]:
    """A dict that lives as long as its owner, provided that nothing in it refers to the owner."""
    return _caches.setdefault(owner, {})
