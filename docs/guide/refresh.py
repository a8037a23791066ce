"""Runs the guide's examples, and renews the printed output and the picture after each."""

import contextlib
import io
import re
import tempfile
from pathlib import Path

from matplotlib import pyplot
from PIL import Image

PAGE = Path(__file__).resolve().parents[1] / "guide.md"
EXAMPLE = r"(?s)(```python\n(.*?)```\n\n)(```text\n.*?```\n\n)?(!\[[^\]]*\]\((.*?)\))?"


def renewed(match: re.Match[str], names: dict[str, object]) -> str:
    block, code, output, picture, path = match.groups("")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    if picture:
        pyplot.savefig(image := io.BytesIO(), dpi=90, bbox_inches="tight")
        Image.open(image).convert("RGB").quantize(128).save(PAGE.parent / path, optimize=True)
    pyplot.close("all")
    text = re.sub(r" +\n", "\n", printed.getvalue())
    return block + (output and f"```text\n{text}```\n\n") + picture


if __name__ == "__main__":
    names: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        page = re.sub(EXAMPLE, lambda match: renewed(match, names), PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")
