"""Our SVMs for code that asks for scikit-learn's."""

import builtins
import os
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType

import sklearn.svm

from widemargin.exchange.scikit_learn.attributes import THEIRS

_replaced: dict[str, type] = {}


def patch_sklearn() -> None:
    """Make `sklearn.svm`'s `SVC`, `NuSVC`, `SVR`, `NuSVR` and `OneClassSVM` ours, in this process.

    Call it before other code imports them: a name that was imported earlier keeps its class.
    Pickles of scikit-learn's own models still load, as its own. A second call changes nothing.

    Examples
    --------
    >>> patch_sklearn()
    >>> from sklearn.svm import SVC
    >>> SVC.__module__
    'widemargin.svm.classifiers'
    >>> unpatch_sklearn()
    """
    for kind in THEIRS:
        _replaced.setdefault(kind.__name__, getattr(sklearn.svm, kind.__name__))
        setattr(sklearn.svm, kind.__name__, kind)


def unpatch_sklearn() -> None:
    """Undo `patch_sklearn`, if it is in force. Names imported and models made since stay ours.

    Examples
    --------
    >>> patch_sklearn()
    >>> unpatch_sklearn()
    >>> sklearn.svm.SVC.__module__
    'sklearn.svm._classes'
    """
    while _replaced:
        setattr(sklearn.svm, *_replaced.popitem())


def compiled(script: str) -> CodeType:
    with open(script, "rb") as file:
        try:
            return compile(file.read(), os.path.abspath(script), "exec")
        except SyntaxError as error:
            place = f"{script}, line {error.lineno}" if error.lineno else script
            raise ValueError(f"{place} is not Python: {error.msg}") from None


def run_patched(code: CodeType, argv: Sequence[str]) -> None:
    """Hand the rest of this process to a script, as `python SCRIPT ARGUMENTS` would run it."""
    patch_sklearn()
    sys.argv = list(argv)
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(code.co_filename))
    # `runpy` takes `__main__` back at the last line, when threads and exit handlers still need it.
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=code.co_filename, __builtins__=builtins)
    exec(code, vars(main))
