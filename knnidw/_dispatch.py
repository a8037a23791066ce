"""Loads the fastest build of `_native.pyx` that this processor can run."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ._cpu import RUNNABLE

__all__ = ["RUNNABLE", "load", "native"]


def load(target: str) -> ModuleType:
    return import_module(f"._native_{target}", __package__)


if TYPE_CHECKING:
    from . import _native as native
else:
    native = load(RUNNABLE[0])
