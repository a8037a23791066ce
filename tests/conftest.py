import os

import pytest
from hypothesis import HealthCheck, Phase, settings

from knnidw import _dispatch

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


@pytest.fixture(scope="session", params=_dispatch.RUNNABLE)
def native(request):
    """The extension, as built for each instruction set that this processor runs."""
    return _dispatch.load(request.param)
