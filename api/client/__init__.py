"""Tanong from Python: `connect`, and what it gives."""

from .answer import Answer, Column, Figure, Option, Result
from .connection import AsyncConnection, Connection, connect, connect_async

__all__ = [
    "Answer",
    "AsyncConnection",
    "Column",
    "Connection",
    "Figure",
    "Option",
    "Result",
    "connect",
    "connect_async",
]
