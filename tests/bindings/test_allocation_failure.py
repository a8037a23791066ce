"""Fails each of the extension's allocations in turn. Needs a build with KNNIDW_CHECKS=1."""

import ctypes
import itertools
import os

import numpy as np
import pytest

import knnidw
from knnidw import models
from knnidw._dispatch import native

pytestmark = pytest.mark.skipif(
    os.environ.get("KNNIDW_CHECKS") != "1", reason="needs the build that .ci/sanitize makes"
)

rng = np.random.default_rng(0)
LINE, PLANE, SPACE = rng.random(40_000), rng.random((1500, 2)), rng.random((600, 7))
Y, V = rng.normal(size=(40_000, 2)), rng.uniform(-6, 6, 2000)
HALF = knnidw.Region(lambda points: points.sum(axis=1) < 1, [0, 0], [1, 1])
CALLS = {
    "scalar distances": lambda: knnidw.kth_distance(LINE, range(1, 9)),
    "scalar theta": lambda: knnidw.theta_knn(Y, LINE, 10, workers=2),
    "ordered": lambda: knnidw.theta_ordered(Y, LINE.round(3), 10),
    "kernel": lambda: knnidw.theta_kernel(Y[:500, 0], LINE[:500]),
    "few neighbours": lambda: knnidw.density(PLANE, 3, workers=2),
    "many neighbours": lambda: knnidw.theta_knn(Y[:600], SPACE, range(20, 40), workers=2),
    "tiny gaps": lambda: knnidw.kth_distance(np.r_[PLANE * 1e-200, PLANE * 1e100], 2),
    "scalar estimate": lambda: knnidw.estimate(Y[:3000], LINE[:3000]).weights,
    "estimate with ties": lambda: knnidw.estimate(Y[:3000], LINE[:3000].round(2)).weights,
    "vector estimate": lambda: knnidw.estimate(Y[:1500], PLANE, support=([0, 0], [1, 1])).weights,
    "unknown shape": lambda: knnidw.estimate(Y[:300], PLANE[:300] ** [1, 2]).weights,
    "region": lambda: knnidw.average(Y[:300], PLANE[:300], support=HALF).weights,
    "groups": lambda: knnidw.average(Y[:4000], LINE[:4000], by=Y[:4000, 0] > 0, workers=2).value,
    "windows": lambda: knnidw.average(Y[:3000], LINE[:3000], every=0.01).value,
    "binary choice": lambda: models.binary_choice(Y[:2000, 0] + V > 0, V, Y[:2000, 1]).params,
}


@pytest.mark.parametrize("name", CALLS)
def test_each_failure_raises_and_leaks_nothing(name):
    extension = ctypes.CDLL(native.__file__)
    countdown = ctypes.c_long.in_dll(extension, "allocations_until_failure")
    live_blocks = ctypes.c_long.in_dll(extension, "live_blocks")
    expected = CALLS[name]()
    for allowed in itertools.count():
        countdown.value = allowed
        try:
            result = CALLS[name]()
            break
        except MemoryError:
            assert countdown.value < 0
        finally:
            unused, countdown.value = countdown.value, -1
            assert live_blocks.value == 0
    assert allowed > 0
    assert unused == 0, "a failed allocation went unnoticed"
    np.testing.assert_array_equal(result, expected)
