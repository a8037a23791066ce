"""Compiles one Cython source, knnidw/_native.pyx, once for each instruction set.

KNNIDW_TARGETS=avx2,plain builds only those, which is quicker during development.
KNNIDW_CHECKS=1 adds sanitizers and a malloc that can be made to fail: see docs/platforms.md.
KNNIDW_REPOSITORY is the repository's address on GitHub, for the README's links on PyPI.
"""

import os
import re
import runpy
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

(VERSION,) = re.findall(r'__version__ = "(.+)"', Path("knnidw/__init__.py").read_text("utf-8"))
PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")
ABI3 = not sysconfig.get_config_var("Py_GIL_DISABLED")

# A fused multiply-add rounds once instead of twice, so it would change the bits with the processor.
EXACT_MATH = [] if MSVC else ["-fno-fast-math", "-ffp-contract=off"]  # whatever CFLAGS holds
COMMON_FLAGS = ["/O2", "/fp:precise"] if MSVC else ["-O3", "-g0", "-fno-wrapv", *EXACT_MATH]
TARGET_FLAGS = {"plain": [], "baseline": []}
if PLATFORM.endswith(("x86_64", "amd64")):  # knnidw/_cpu.pyx must test all that these allow
    AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2"]
    TARGET_FLAGS["avx2"] = ["/arch:AVX2"] if MSVC else AVX2
    if not PLATFORM.startswith("macosx"):  # before 12.2, a signal corrupts the mask registers
        TARGET_FLAGS["avx512"] = ["/arch:AVX512"] if MSVC else [*AVX2, "-mavx512dq"]
TARGETS = os.environ.get("KNNIDW_TARGETS", ",".join(TARGET_FLAGS)).split(",")

SANITIZERS = []
if os.environ.get("KNNIDW_CHECKS") == "1":
    SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    COMMON_FLAGS += [*SANITIZERS, "-O1", "-g1", "-DKNNIDW_CHECKS", "-include", "tests/c/scarcity.h"]


def extension(name: str, source: str, flags: list[str], macros: dict[str, str]) -> Extension:
    if ABI3:
        macros = {**macros, "Py_LIMITED_API": "0x030B0000"}
    return Extension(
        f"knnidw.{name}",
        [source],
        include_dirs=["knnidw/core", numpy.get_include()],
        depends=["knnidw/core/simd.h"],
        define_macros=[*macros.items(), ("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
        extra_compile_args=COMMON_FLAGS + flags,
        extra_link_args=EXACT_MATH + SANITIZERS,
        py_limited_api=ABI3,
    )


def translate(name: str) -> str:
    """Always anew: Cython does not notice a change behind a relative cimport."""
    (translated,) = cythonize(f"knnidw/{name}.pyx", build_dir="build/cython", force=True)
    return str(translated.sources[0])


class BuildEachTarget(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if ext.name.startswith("knnidw._native_"):
            # A source file of its own keeps each build's object file apart from the others.
            source = os.path.join(self.build_temp, f"{ext.name}.c")
            self.mkpath(self.build_temp)
            self.copy_file(ext.sources[0], source)
            ext.sources = [source]
        super().build_extension(ext)


def write_c_library() -> None:
    """Package data for `knnidw.vendor`, so that its users need no Cython."""
    runpy.run_path("knnidw/c/amalgamate.py")["write_library"](
        Path(translate("c/interface")).read_text("utf-8"),
        VERSION,
        Path("LICENSE").read_text("utf-8"),
    )


def for_pypi(link: re.Match[str]) -> str:
    """PyPI has no files to follow a relative link to, so it gets an address or the path as text."""
    image, text, path = link.groups()
    if repository := os.environ.get("KNNIDW_REPOSITORY"):
        return f"{image}[{text}]({repository}/{'raw' if image else 'blob'}/v{VERSION}/{path})"
    return f"{text} (`{path}`)"


write_c_library()
native_source = translate("_native")
readme = Path("README.md").read_text("utf-8")
setup(
    long_description=re.sub(r"(!?)\[([^][]*)]\((?!\w+:|#)([^)]+)\)", for_pypi, readme),
    long_description_content_type="text/markdown",
    ext_modules=[
        extension("_cpu", translate("_cpu"), [], {"KNNIDW_BUILT": "+".join(TARGETS)}),
        *(
            extension(
                f"_native_{target}",
                native_source,
                TARGET_FLAGS[target],
                {f"KNNIDW_{target.upper()}": "1", "PyInit__native": f"PyInit__native_{target}"},
            )
            for target in TARGETS
        ),
    ],
    cmdclass={"build_ext": BuildEachTarget},
    options={
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp311"} if ABI3 else {},
    },
)
