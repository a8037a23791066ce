"""Labels: those that put rows in groups, that pair rows up, and by which y implies x."""

from typing import Any, NamedTuple

import numpy as np

from .._extras import import_extra
from .containers import BLANKS, Array, column_names, family, is_frame


class Level(NamedTuple):
    """One level of an index. The labels are a NumPy array or a pandas Index."""

    name: Any
    labels: Any

    def take(self, positions: Array) -> "Level":
        return Level(self.name, self.labels[positions])


def read_groups(by: Any) -> tuple[Array, list[Level]]:
    """Each row's group, or -1 if its label is missing, and the groups' labels in order.

    Each column of a data frame is one level of the labels.
    """
    names = column_names(by) or ["group"]
    keys = [_factorized(by[name]) for name in names] if is_frame(by) else [_factorized(by)]
    if len(keys) == 1:
        return keys[0][0], [Level(names[0], keys[0][1])]
    labelled = np.min([codes for codes, _ in keys], axis=0) >= 0
    shape = [len(labels) for _, labels in keys]
    combined = np.ravel_multi_index([codes[labelled] for codes, _ in keys], shape)
    groups = np.full(len(labelled), -1)
    present, groups[labelled] = np.unique(combined, return_inverse=True)
    places = zip(names, keys, np.unravel_index(present, shape), strict=True)
    return groups, [Level(name, labels[at]) for name, (_, labels), at in places]


def _factorized(labels: Any) -> tuple[Array, Any]:
    if family(labels.__class__).startswith("pandas"):  # which keeps the order of categories
        codes, distinct = import_extra("pandas", "by").Index(labels).factorize(sort=True)
        return codes, distinct
    array = np.asarray(labels)
    if isinstance(labels, list | tuple) and array.dtype.kind == "U":
        array = np.array(labels, dtype=object)  # as text, NaN would pass for a label
    if array.ndim != 1:
        raise ValueError(
            f"by must hold one label for each row, but its shape is {array.shape}. "
            "Pass the column itself, or a data frame for several keys."
        )
    # Only one row of each label is sorted, or for numbers the first of each run.
    if array.dtype.kind in "OUT":
        seen: dict[object, int] = {}
        rows = np.array([seen.setdefault(label, len(seen)) for label in array.tolist()], np.intp)
        few = np.fromiter((None if type(at).__name__ in BLANKS else at for at in seen), object)
    else:
        heads = np.r_[True, array[1:] != array[:-1]][: len(array)]
        rows, few = np.cumsum(heads) - 1, array[heads]
    known = (few == few) & (few.dtype != object or np.not_equal(few, None))  # type: ignore[call-overload]
    codes = np.full(len(few), -1)
    try:
        distinct, codes[known] = np.unique(few[known], return_inverse=True)
    except TypeError as error:
        raise TypeError(f"by must hold labels of one kind, which can be sorted: {error}") from None
    return np.where(np.ma.getmask(labels), -1, codes[rows]), distinct


def implied(y: Any, x: Any, by: Any) -> tuple[Any, Any, Any]:
    """The three arguments, with x taken from y's index, or x and by from y's coordinates."""
    kind = family(y.__class__)
    if kind.startswith("xarray"):
        if x is None and len(y.sizes) == len(y.indexes) == 1:
            (x,) = y.indexes
        y = y.to_dataarray() if kind == "xarray.Dataset" else y
        names = [x] if isinstance(x, str) else x
        if isinstance(names, list | tuple) and names and isinstance(names[0], str):
            return _flattened(y, list(names), by)
        if family(x.__class__) == "xarray.DataArray" and x.dims[0] in y.dims:
            y = y.transpose(x.dims[0], ...)
    elif x is None and kind in ("pandas.Series", "pandas.DataFrame"):
        x = y.index.to_frame() if y.index.nlevels > 1 else y.index
    if x is None or isinstance(x, str) or isinstance(by, str):
        raise TypeError(
            "x is missing, or x or by is a name. Pass the columns themselves, with a place or one "
            "label for each row. A pandas y's index, or a 1-d xarray y's coordinate, can stand "
            "for x. Only an xarray y takes names, as x='time' or x=['lon', 'lat']."
        )
    return y, x, by


def _flattened(y: Any, names: list[str], by: Any) -> tuple[Any, Any, Any]:
    """Data frames with a row for each place that the coordinates span, and the rest as columns."""
    pandas = import_extra("pandas", "xarray input")
    keys = [*names, by] if isinstance(by, str) else names
    if unknown := [key for key in keys if key not in y.coords or not y[key].dims]:
        raise ValueError(f"y has no coordinate {unknown[0]!r} that varies; it has {list(y.coords)}")
    along = [dim for dim in y.dims if any(dim in y[key].dims for key in keys)]
    across = [y.get_index(dim) for dim in y.dims if dim not in along]
    row = along[0] if len(along) == 1 else object()
    y = (y if row in y.dims else y.stack({row: along}, create_index=False)).transpose(row, ...)
    x = pandas.DataFrame({key: y[key].to_index() for key in keys}, y.get_index(row))
    x, by = x[names], x[by] if isinstance(by, str) else by
    values = y.values.reshape(len(x), -1)
    if not across:
        return pandas.Series(values.ravel(), x.index, name=y.name), x, by
    columns = pandas.MultiIndex.from_product(across) if across[1:] else across[0]
    return pandas.DataFrame(values, x.index, columns), x, by


def require_same_rows(**arguments: Any) -> None:
    """Checks that the arguments other than None have one length and, if labelled, one index."""
    first, length, labelled, labels = "", 0, "", None
    for name, values in arguments.items():
        if values is None:
            continue
        index = _index(values)
        count = len(values if index is None else index)
        if not first:
            first, length = name, count
        elif count != length:
            raise ValueError(
                f"{first} has {length} rows but {name} has {count}. "
                "Give each one row for each observation; several variables go in columns."
            )
        if labels is None:
            labelled, labels = name, index
        elif not (index is None or index is labels or index.equals(labels)):
            row = np.argmax(np.array(list(map(str, index))) != list(map(str, labels)))
            align = "reindex_like({})" if hasattr(type(values), "dims") else "loc[{}.index]"
            raise ValueError(
                f"{labelled} and {name} have different indexes, first in row {row}. Pair them by "
                f"label with {name}.{align.format(labelled)}, or by position with "
                f"{name}.to_numpy()."
            )


def _index(values: Any) -> Any:
    """The labels of the rows, in pandas or xarray."""
    kind = family(values.__class__)
    if kind in ("pandas.Series", "pandas.DataFrame"):
        return values.index
    return values.indexes.get(values.dims[0]) if kind == "xarray.DataArray" else None
