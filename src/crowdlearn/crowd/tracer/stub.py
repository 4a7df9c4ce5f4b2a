"""A stand-in for whatever only draws or prints."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


class Stub:
    """Accepts any use and does nothing."""

    __all__ = ()

    def _itself(self, *args: Any, **kwargs: Any) -> Stub:
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _itself
    __lt__ = __le__ = __gt__ = __ge__ = _itself

    def __getattr__(self, name: str) -> Stub:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        pass

    def __iter__(self) -> Iterator[Stub]:
        return iter([])

    def __exit__(self, *error: Any) -> None:
        pass


STUB = Stub()
