"""One table, as text for a terminal and as HTML for a notebook."""

from collections.abc import Sequence
from math import floor, isfinite, log10


class Summary(str):
    """A table as text, which a notebook shows as HTML."""

    html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def table(title: str, cells: Sequence[Sequence[str]], notes: Sequence[str] = ()) -> Summary:
    """The first row of `cells` is the header, and the first column holds the labels."""
    from html import escape  # these two would slow `import knnidw`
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
