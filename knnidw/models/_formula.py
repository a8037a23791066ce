"""Formulas and column names, read from a data frame by formulaic."""

import re
import warnings
from typing import Any

import numpy as np

from .._report import import_extra

BRACKETS = re.compile(r"\+?\s*\[((?:[^\[\]~]|\[[^\]]*\])+)~((?:[^\[\]~]|\[[^\]]*\])+)\]")


def look_up(value: Any, argument: str, data: Any) -> Any:
    """The columns of `data` that a name, an expression or a list of names stands for."""
    listed = isinstance(value, list | tuple) and {type(each) for each in value} == {str}
    labels = listed and (data is None or (argument == "clusters" and len(value) > 1))
    if labels or not (listed or isinstance(value, str)):
        return value
    if data is None:
        raise TypeError(f"{argument} is the text {value!r}, so data= must give its data frame")
    if all(name in data for name in (value if listed else [value])):
        return data[list(value) if listed else value]
    return _matrix(" + ".join(["0", *value] if listed else ["0", value]), data)


def as_frame(data: Any) -> Any:
    """A pandas frame, from one of any library or from a mapping of columns."""
    if data is None or hasattr(data, "iloc"):
        return data
    pandas = import_extra("pandas", "data=")
    return data.to_pandas() if hasattr(data, "to_pandas") else pandas.DataFrame(data)


class Formula:
    """`outcome ~ exog + [endog ~ instruments]`, which remembers how it coded each category."""

    def __init__(self, text: str) -> None:
        self.outcome, _, self._right = (part.strip() for part in text.partition("~"))
        exog = BRACKETS.sub("", self._right).strip(" +") or "1"
        brackets = BRACKETS.findall(self._right)
        if re.search(r"[~|]|(?<![^\s+(])\.(?!\w)", exog) or len(brackets) > 1:  # or a lone dot
            raise ValueError(f"a formula must read 'y ~ exog + [endog ~ instruments]': {text!r}")
        # Each part is coded together with exog, so that their dummies are not collinear.
        self._parts: dict[str, Any] = {"exog": exog}
        for name, part in zip(("endog", "instruments"), *brackets or [()], strict=False):
            self._parts[name] = f"{exog} + {part}"

    def variables(self, data: Any) -> list[str]:
        """The columns of `data` that the right side reads."""
        text = re.sub(r"\w+\(", "(", self._right)  # without functions' names
        names = {"".join(name) for name in re.findall(r"`(.*?)`|\(['\"](.*?)['\"]\)|(\w+)", text)}
        return [name for name in data if name in names]

    def fit(self, data: Any) -> dict[str, Any]:
        """Learns the categories from `data`, and returns its parts."""
        used = data[self.variables(data)].copy()
        for name in used.select_dtypes("category"):
            used[name] = used[name].cat.remove_unused_categories()
        self._parts = {name: _matrix(part, used).model_spec for name, part in self._parts.items()}
        if "Intercept" not in self._parts["exog"].column_names:
            raise ValueError("every model has an intercept: take the 0 or -1 out of the formula")
        return self.coded(used, na_action="ignore")

    def coded(self, data: Any, without: str = "", na_action: str = "drop") -> dict[str, Any]:
        """Each part's own columns as a frame, or None if it has none. A dropped row is all NaN."""
        parts, used = {}, data[self.variables(data)].reset_index(drop=True)
        for name in (name for name in self._parts if name != without):
            taken = ["Intercept"] if name == "exog" else self._parts["exog"].column_names
            matrix = _matrix(self._parts[name], used, na_action).reindex(used.index)
            matrix = matrix.drop(columns=[*taken], errors="ignore").set_axis(data.index)
            if matrix.empty and name != "exog":
                raise ValueError(f"the formula's {name} are among its exog terms: give each once")
            parts[name] = None if matrix.empty else matrix
        return parts


def _matrix(spec: Any, data: Any, na_action: str = "ignore") -> Any:
    formulaic = import_extra("formulaic", "a formula")
    errors = formulaic.errors
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            # A category that the fit never saw would pass for the base level.
            warnings.simplefilter("error", errors.DataMismatchWarning)
            return formulaic.model_matrix(spec, data, context={}, na_action=na_action)
    except (errors.FormulaicError, errors.DataMismatchWarning) as error:
        # Without formulaic's coloured excerpt, or its account of what a warning would have let by.
        cause = re.split(r"\.?\n|\. They are", str(error))[0]
        raise ValueError(f"the formula does not fit the data: {cause}") from None
