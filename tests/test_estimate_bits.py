"""`estimate` gives the same bits from the kernels of every instruction set."""

import importlib
import pkgutil

import numpy as np
import pytest

from knnidw import _dispatch, _estimate, estimate

MODULES = [
    importlib.import_module(f"{_estimate.__name__}.{module.name}")
    for module in pkgutil.iter_modules(_estimate.__path__)
]


@pytest.mark.parametrize("shape", [(37,), (13_001,), (501, 2), (301, 5)])
@pytest.mark.parametrize("decimals", [2, 15])
@pytest.mark.parametrize("support", [None, (0, 1)])
def test_every_instruction_set_agrees(native, monkeypatch, shape, decimals, support):
    rng = np.random.default_rng(0)
    x, y = rng.random(shape).round(decimals), rng.standard_normal((shape[0], 2))

    def bits(kernels):
        for module in MODULES:
            if hasattr(module, "native"):
                monkeypatch.setattr(module, "native", kernels)
        result = estimate(y, x, support=support)
        parts = result.value, result.standard_error, result.weights, result.covariance
        return [part.tobytes() for part in parts]

    assert bits(native) == bits(_dispatch.native)
