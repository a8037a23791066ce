"""Processor detection, against what Linux reports and what the compiler may use."""

import platform
import re
import sys
from pathlib import Path

import pytest
from processes import run

from knnidw import _cpu

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="reads x86-64 Linux's report"
)
NOT_INSTRUCTIONS = {"osxsave", "ymm", "zmm"}


def test_features_are_those_that_linux_reports():
    flags = re.search(r"flags\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    reported = set(flags.replace("abm", "lzcnt").split())
    assert reported & _cpu.NEEDS["avx512"] == _cpu.FEATURES - NOT_INSTRUCTIONS


@pytest.mark.parametrize(("target", "level"), [("avx2", "x86-64-v3"), ("avx512", "x86-64-v4")])
def test_a_build_needs_every_instruction_of_its_level(target, level):
    macros = run("cc", f"-march={level}", "-dM", "-E", "-x", "c", "/dev/null")
    allowed = re.findall(r"__(AVX\w*|BMI2?|FMA|F16C|LZCNT|MOVBE|POPCNT)__ ", macros)
    assert _cpu.NEEDS[target] - NOT_INSTRUCTIONS == {
        "bmi1" if name == "BMI" else name.lower() for name in allowed
    }
