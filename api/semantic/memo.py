"""Caches that belong to a layer or a model, and so go when it goes."""

from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
_ENTRIES = 256


def kept_with_first(function: Function) -> Function:
    """Cache a pure function on its first argument. A shared cache would keep old sessions' profiles alive."""
    slot = f"{function.__module__}.{function.__name__}"

    @wraps(function)
    def cached(owner: Any, *arguments: Any) -> Any:
        if slot not in vars(owner):
            vars(owner)[slot] = lru_cache(_ENTRIES)(partial(function, owner))
        return vars(owner)[slot](*arguments)

    return cast(Function, cached)
