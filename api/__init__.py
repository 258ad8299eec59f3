"""Tanong: chat with your data files and databases.

The public interface is what docs/api.md lists. Every other module and name is internal, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .client import Answer, AsyncConnection, Connection, Result, connect, connect_async

__all__ = ["Answer", "AsyncConnection", "Connection", "Result", "connect", "connect_async"]
__version__ = "0.1.0"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Loaded on first use, since every worker and command imports this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(".client", __name__), name)
