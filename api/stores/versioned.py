"""Stored JSON carries a format version. A new field needs a default; any other change needs a migration."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from ..errors import StoreError
from ..events import JsonObject

T = TypeVar("T")
FORMAT = 2
"""It adds fields to format 1, which so opens as it is. An older version would drop them, and must refuse it."""


def is_newer(stored: Any) -> bool:
    return bool(stored.get("format", FORMAT) > FORMAT)


def check_format(stored: Any) -> None:
    if is_newer(stored):
        raise StoreError("This was saved by a newer Tanong, so upgrade to open it.")


class VersionedJson(Generic[T]):
    """Converts a dataclass to and from JSON that carries the format version."""

    def __init__(self, kind: type[T], exclude: Mapping[str, Any] | None = None) -> None:
        """`exclude` names the fields that are not stored, in pydantic's form."""
        self._kind, self._exclude = kind, exclude

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)

    def dump(self, value: T) -> JsonObject:
        return {"format": FORMAT, **self._adapter.dump_python(value, mode="json", exclude=self._exclude)}

    def load(self, stored: Any) -> T:
        check_format(stored)
        return self._adapter.validate_python(stored)
