"""Tanong: chat with your data files.

The public interface is what docs/api.md lists. Every other module and name is internal, and may change.
"""

__version__ = "0.1.0"
