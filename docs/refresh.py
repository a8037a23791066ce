"""Runs the manual's examples, and renews the printed output and the picture after each."""

import contextlib
import io
import re
import shutil
import tempfile
from pathlib import Path

from matplotlib import pyplot
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *(ROOT / f"docs/{name}.md" for name in ("guide", "method", "models"))]
EXAMPLE = r"(?s)(```python\n(.*?)```\n\n)(```text\n.*?```\n\n)?(!\[[^\]]*\]\((.*?)\))?"


def renewed(match: re.Match[str], names: dict[str, object], page: Path) -> str:
    block, code, output, picture, path = match.groups("")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    if picture:
        pyplot.savefig(image := io.BytesIO(), dpi=90, bbox_inches="tight")
        Image.open(image).convert("RGB").quantize(128).save(page.parent / path, optimize=True)
    pyplot.close("all")
    text = re.sub(r" +\n", "\n", printed.getvalue())
    return block + (output and f"```text\n{text}```\n\n") + picture


def refresh(page: Path) -> None:
    names: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(ROOT / "examples/data", "examples/data")
        text = re.sub(EXAMPLE, lambda match: renewed(match, names, page), page.read_text("utf-8"))
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    for each in PAGES:
        refresh(each)
