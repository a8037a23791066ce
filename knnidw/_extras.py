"""The optional dependencies, each imported only by the job that needs it."""

from importlib import import_module
from types import ModuleType

_EXTRAS = {"pandas": "pandas", "shapely": "geo", "formulaic": "formula", "matplotlib": "plot"}


def import_extra(module: str, purpose: str) -> ModuleType:
    """The module, or an ImportError that names the extra which `purpose` needs."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"{purpose} needs {package}, from the extra knnidw[{_EXTRAS[package]}]: "
            f"pip install {package}"
        ) from error
