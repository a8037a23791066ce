"""The calibrated weights integrate along the index."""

import numpy as np
import pytest

from knnidw.models._calibration import BINS, Calibration
from knnidw.models._data import read
from knnidw.models._weights import fit_weights


def test_the_outermost_rows_stand_for_the_tails_too():
    """Under a stiff ridge, as in a small sample, no adjustment makes up for them."""
    t = np.linspace(-2, 2, 10_000)
    weights = fit_weights(read({"special": t, "options": {}}))
    calibration = Calibration(weights, weights.scale.unit, t, [np.ones(BINS)] * 2, stiffness=1e9)
    # The integral is 2, of which 1.73 lies within the range of t.
    assert np.mean(calibration.instruments[0] * np.exp(-abs(t))) == pytest.approx(2, abs=0.02)
