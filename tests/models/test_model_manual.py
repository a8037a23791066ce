"""The models' page shows what its examples print. `python docs/refresh.py` renews it."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "models.md"


def test_each_example_prints_the_text_below_it(capsys):
    page, names = PAGE.read_text("utf-8"), {}
    examples = re.findall(r"(?s)```python\n(.*?)```\n\n```text\n(.*?)```", page)
    assert len(examples) == page.count("```python") > 0
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out.split() == shown.split()
