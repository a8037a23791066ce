"""Tables: as text for a terminal, as HTML for a notebook, and as data frames."""

from collections.abc import Mapping, Sequence
from math import floor, inf, isfinite, log10
from typing import Any

import numpy as np

from .._extras import import_extra
from .._input import Array

_FEW = 6


class Summary(str):
    """A table as text, which a notebook shows as HTML."""

    html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def table(title: str, cells: Sequence[Sequence[str]], notes: Sequence[str] = ()) -> Summary:
    """The first row of `cells` is the header, and the first column holds the labels."""
    from html import escape  # these two are slow to load, and few calls print
    from textwrap import fill

    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells]
    summary = Summary("\n".join([title, *lines, *(fill(note, 100) for note in notes)]))

    def row(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    # The classes keep MathJax from reading a pair of dollar signs as mathematics.
    summary.html = (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><caption>{escape(title)}</caption><thead>{row('th', cells[0])}</thead>"
        f"<tbody>{''.join(row('td', texts) for texts in cells[1:])}</tbody></table>"
        f"<p>{'<br>'.join(map(escape, notes))}</p></div>"
    )
    return summary


def frame(columns: Mapping[str, object], levels: Sequence[tuple[object, object]]) -> Any:
    """A data frame with its own copy of `columns`, indexed by `levels` of (name, labels)."""
    pandas = import_extra("pandas", "to_frame()")
    indexes = [pandas.Index(labels, name=name, tupleize_cols=False) for name, labels in levels]
    index = indexes[0] if len(indexes) == 1 else pandas.MultiIndex.from_arrays(indexes)
    return pandas.DataFrame(dict(columns), index=index, copy=True)


def rounded(numbers: Sequence[float], error: float) -> list[str]:
    """The numbers and then the error, to its second digit, or to ten digits if that is coarser."""
    largest = max(error, *map(abs, numbers))
    if not isfinite(largest) or error <= 1e-10 * largest:
        return [f"{number:.10g}" for number in numbers] + [f"{error:.2g}"]
    place = floor(log10(error)) - 1
    if place >= -8 and largest < 1e10:
        return [f"{number:.{max(0, -place)}f}" for number in [*numbers, error]]
    digits = floor(log10(largest)) - place
    return [f"{number:.{digits}e}" for number in numbers] + [f"{error:.1e}"]


def shown_rows(count: int) -> Array:
    """The rows of a table that are shown: all, or the first and the last few."""
    return np.arange(count) if count <= 4 * _FEW else np.r_[:_FEW, count - _FEW : count]


def elided(cells: list[list[str]], count: int) -> list[list[str]]:
    """A header and the `shown_rows` of `count`, with a mark where the others would be."""
    dots = [["..."] * len(cells[0])] * (len(cells) <= count)
    return cells[: 1 + _FEW] + dots + cells[1 + _FEW :]


def omission(count: int) -> str:
    return f"Left out as missing: {count:,} row{'s' * (count > 1)}" * (count > 0)


def plain_labels(labels: Any) -> list[Any]:
    """Python's own numbers and text, but times as they are: `tolist` turns some into integers."""
    return list(labels if labels.dtype.kind in "mM" else labels.tolist())


def label_texts(labels: Any) -> list[str]:
    if isinstance(labels, np.ndarray) and labels.dtype.kind == "M":
        return [text.replace("T", " ") for text in np.datetime_as_string(labels, unit="auto")]
    return list(map(str, labels.tolist()))


def extent(low: Any, high: Any) -> str:
    """An interval, with enough digits to tell its ends apart."""
    if isinstance(low, float) and low < high < inf:
        digits = 5 + floor(log10(max(abs(low), abs(high)) / (high - low) + 1))
        return f"[{low:.{digits}g}, {high:.{digits}g}]"
    return "[{}, {}]".format(*label_texts(np.array([low, high])))
