"""Letting one function take all the options of another, without a second list of them."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

Inherited = ParamSpec("Inherited")
Own = ParamSpec("Own")
Result_co = TypeVar("Result_co", covariant=True)
Result = TypeVar("Result")


class Extended(Protocol[Inherited, Own, Result_co]):
    """What an editor shows: both lists of parameters."""

    @overload
    def __call__(self, *args: Inherited.args, **kwargs: Inherited.kwargs) -> Result_co: ...
    @overload
    def __call__(self, *args: Own.args, **kwargs: Own.kwargs) -> Result_co: ...


def with_options_of(
    base: Callable[Inherited, Any], but: Collection[str] = ()
) -> Callable[[Callable[Own, Result]], Extended[Inherited, Own, Result]]:
    """The function's `**options` get each parameter of `base` that it does not name itself.

    They come with their defaults, and its docstring's "{options}" becomes a list of their names.
    """

    def extend(function: Callable[Own, Result]) -> Extended[Inherited, Own, Result]:
        own, inherited = inspect.signature(function), inspect.signature(base).parameters
        named = {k: p for k, p in own.parameters.items() if p.kind != p.VAR_KEYWORD}
        others = {k: p.replace(kind=p.KEYWORD_ONLY) for k, p in inherited.items() if k not in but}
        signature = own.replace(parameters=sorted((others | named).values(), key=lambda p: p.kind))

        @wraps(function)
        def extended(*args: Any, **kwargs: Any) -> Result:
            arguments = signature.bind(*args, **kwargs)
            arguments.apply_defaults()
            return function(*arguments.args, **arguments.kwargs)

        names = ", ".join(name for name in others if name not in named)
        vars(extended).update(__signature__=signature)
        extended.__doc__ = function.__doc__ and function.__doc__.replace("{options}", names)
        extended.__annotations__ = base.__annotations__ | function.__annotations__
        return cast("Extended[Inherited, Own, Result]", extended)

    return extend
