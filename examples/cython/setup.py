"""Builds batch.pyx against the installed knnidw: python setup.py build_ext --inplace"""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import knnidw

package = Path(knnidw.__file__).parent
batch = Extension(
    "batch",
    ["batch.pyx"],
    include_dirs=[str(package / "core")],
    # The kernels rely on each product being rounded. MSVC does that by default.
    extra_compile_args=[] if sys.platform == "win32" else ["-ffp-contract=off"],
)
setup(ext_modules=cythonize(batch, include_path=[str(package.parent)], build_dir="build"))
