"""Loops that numba compiles. A process that only predicts never pays for importing it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_LOOPS: list["_Loop"] = []


def compiled(signature: str, **options: Any) -> Callable[[F], F]:
    """As `numba.njit` with a cache on disk, but put off until first use or `load_compiled`."""

    def defer(function: F) -> F:
        _LOOPS.append(_Loop(function, signature, options))
        return cast(F, _LOOPS[-1])

    return defer


def read_only(kind: str, dimensions: int) -> str:
    """In a signature, an array that is not written to, as a stored model's cannot be."""
    return f"Array({kind}, {dimensions}, 'C', readonly=True)"


def load_compiled() -> None:
    """Compile every loop, or read it from the cache, so that no fit waits for one."""
    for loop in _LOOPS:
        _ = loop.dispatcher


class _Loop:
    def __init__(self, function: Callable[..., Any], signature: str, options: Any) -> None:
        self._function, self._signature, self._options = function, signature, options

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.dispatcher(*arguments, **named)

    @cached_property
    def dispatcher(self) -> Any:
        from numba import njit

        return njit(self._signature, cache=True, **self._options)(self._function)

    @property
    def _numba_type_(self) -> Any:
        """numba's hook, through which one loop can call another."""
        return self.dispatcher._numba_type_
