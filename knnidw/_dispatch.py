"""Loads the fastest build of `_native.pyx` that this processor can run."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

try:
    from ._cpu import RUNNABLE
except ModuleNotFoundError as error:
    error.add_note("This copy is not compiled. Run `pip install -e .` in it, or leave its folder.")
    raise

__all__ = ["RUNNABLE", "load", "native"]


def load(target: str) -> ModuleType:
    return import_module(f"._native_{target}", __package__)


if TYPE_CHECKING:
    from . import _native as native
else:
    native = load(RUNNABLE[0])
