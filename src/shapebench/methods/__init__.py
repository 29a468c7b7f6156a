"""Correspondence methods. They see shapes, never a key."""

from .external import Command
from .protocol import Method, call
from .registry import built_in_names, get, name_of, names

__all__ = ["Command", "Method", "built_in_names", "call", "get", "name_of", "names"]
