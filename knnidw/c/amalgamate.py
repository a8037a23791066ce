"""Makes knnidw.c and knnidw.h from Cython's translation of interface.pyx. Run by setup.py.

Only the translation's includes, types, prototypes and functions are kept. If the core came to use
a Python object or a module-level variable, the result would not compile. The markers that delimit
those parts are internal to Cython, which is why pyproject.toml bounds its version.
"""

import re
import textwrap
from pathlib import Path

HERE = Path(__file__).parent
SECTION = "/* #### Code section: "
TARGETS = ("baseline", "avx2", "avx512")


def write_library(translation: str, version: str, licence: str) -> None:
    includes = between(translation, "/* Early includes */", "#ifdef _OPENMP")
    simd = (HERE.parent / "core" / "simd.h").read_text("utf-8")
    core = simd + python_free_part(translation)
    parts = {
        "VERSION": version,
        "INCLUDES": re.sub(r'#include ".*"\n', "", textwrap.dedent(includes)).strip(),
        **{target.upper(): renamed(core, target) for target in TARGETS},
    }
    (HERE / "generated").mkdir(exist_ok=True)
    for name in ("knnidw.c", "knnidw.h"):
        template = (HERE / f"{name}.in").read_text("utf-8")
        text = re.sub(r"@(\w+)@", lambda match: parts[match[1]], template)
        (HERE / "generated" / name).write_text(f"{text}\n/*\n{licence}*/\n", "utf-8", newline="\n")


def between(text: str, start: str, end: str) -> str:
    first = text.index(start) + len(start)
    return text[first : text.index(end, first)]


def python_free_part(translation: str) -> str:
    types, declarations, functions = (
        between(translation, f"{SECTION}{name} ### */", SECTION)
        for name in ("type_declarations", "module_declarations", "module_code")
    )
    prototypes = re.findall(r"^static .*\b__pyx_f_.*;", declarations, re.MULTILINE)
    code = re.sub(r"/\*.*?\*/", "", "\n".join([types, *prototypes, functions]), flags=re.DOTALL)
    code = re.sub(r"\s*\n", "\n", code)
    return code.replace("\n}\n", "\n}\n\n").replace("CYTHON_", "KNNIDW_")


def renamed(core: str, target: str) -> str:
    """Gives each target's copy names of its own, such as avx2_sweep_merge_sides."""
    core = re.sub(r"__pyx_[a-z]_6knnidw_(?:4core|1c)_(?:\d+[a-z]+_(?=\d))?\d+", f"{target}_", core)
    core = re.sub(r"\bsimd_", f"{target}_simd_", core)
    core = re.sub(r"\b(?:KNNIDW_)?SIMD_", f"{target.upper()}_SIMD_", core)
    return core.replace("__pyx_ctuple_", f"{target}_tuple_").replace("__pyx_", "")
