"""The table, the frame and the import of an extra, which all results share."""

import pickle
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from knnidw import _report


def test_labels_go_left_and_numbers_right():
    summary = _report.table("Title", [["", "value"], ["zinc", "1.5"], ["b", "-10.25"]], ["A note"])
    assert repr(summary) == "Title\n       value\nzinc     1.5\nb     -10.25\nA note"


def test_labels_stay_text_in_html():
    texts = ["<b>title</b>", "<script>", "a & b", "</td>", "$1 < $2", "<img src='x'>"]
    summary = _report.table(texts[0], [texts[1:3], texts[3:5]], texts[5:])
    html = pickle.loads(pickle.dumps(summary))._repr_html_()
    assert list(ElementTree.fromstring(html).itertext()) == texts


@pytest.mark.parametrize(
    ("numbers", "error", "expected"),
    [
        ([1.74321, -20], 0.0281, ["1.743", "-20.000", "0.028"]),
        ([12345.6], 250, ["12346", "250"]),
        ([1.23456e-20], 4.4e-23, ["1.2346e-20", "4.4e-23"]),
        ([1 / 3], 0, ["0.3333333333", "0"]),
        ([np.nan], np.nan, ["nan", "nan"]),
    ],
)
def test_numbers_are_rounded_to_their_error(numbers, error, expected):
    assert _report.rounded(numbers, error) == expected


def test_a_frame_has_its_own_numbers_and_a_level_for_each_label():
    values = np.array([1.0, 2.0])
    frame = _report.frame({"value": values}, [("site", ["a", "b"]), (None, [(0, 1), (0, 2)])])
    values[:] = 0
    assert frame["value"].to_dict() == {("a", (0, 1)): 1, ("b", (0, 2)): 2}
    assert frame.index.names == ["site", None]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"^plot\(\) needs matplotlib.*knnidw\[plot\]"):
        _report.import_extra("matplotlib.pyplot", "plot()")
