"""Results as pandas data frames."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._extras import import_extra


def frame(columns: Mapping[str, object], levels: Sequence[tuple[object, object]]) -> Any:
    """A data frame with its own copy of `columns`, indexed by `levels` of (name, labels)."""
    pandas = import_extra("pandas", "to_frame()")
    indexes = [pandas.Index(labels, name=name, tupleize_cols=False) for name, labels in levels]
    index = indexes[0] if len(indexes) == 1 else pandas.MultiIndex.from_arrays(indexes)
    return pandas.DataFrame(dict(columns), index=index, copy=True)
