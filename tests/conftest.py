import os
import re
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, Phase, settings

from knnidw import _dispatch

# Some platforms have no wheels of these. A test or a module that needs one is skipped there.
OPTIONAL = {"dask", "distributed", "geopandas", "matplotlib", "polars", "pyarrow", "shapely"}
ABSENT = {name for name in OPTIONAL if find_spec(name) is None}

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.explicit, Phase.generate],
    report_multiple_bugs=False,
    database=None,
    deadline=None,
    suppress_health_check=[*HealthCheck],
)
settings.load_profile("seeded")


def skipped_if_a_package_is_absent(report):
    missing = ABSENT.intersection(re.findall(r"No module named '(\w+)", report.longreprtext))
    if report.failed and missing:
        report.outcome = "skipped"
        report.longrepr = report.fspath, 0, f"needs {', '.join(sorted(missing))}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return skipped_if_a_package_is_absent((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return skipped_if_a_package_is_absent((yield))


@pytest.fixture(scope="session", params=_dispatch.RUNNABLE)
def native(request):
    """The extension, as built for each instruction set that this processor runs."""
    return _dispatch.load(request.param)
