import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import knnidw
from knnidw import simulation

REFERENCE = Path(__file__).parent / "data" / "figure1.csv"  # plain NumPy, 50,000 samples


def read(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    return {
        (row["estimator"], row["n"], row["k"]): (float(row["bias"]), float(row["variance"]))
        for row in rows
    }


def test_the_command_reproduces_the_papers_study(tmp_path):
    command = [sys.executable, "-m", "knnidw.simulation", "--csv", "a.csv", "--figure", "a.png"]
    output = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert "10,000 samples" in output.stdout
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")

    found, expected = read(tmp_path / "a.csv"), read(REFERENCE)
    assert found.keys() == expected.keys()
    noise = np.sqrt(1 / 10_000 + 1 / 50_000)
    for cell, (bias, variance) in expected.items():
        assert found[cell][0] == pytest.approx(bias, abs=4 * noise * np.sqrt(variance))
        assert found[cell][1] == pytest.approx(variance, rel=4 * noise * np.sqrt(2.5))


def test_own_design_with_vector_x():
    drawn, reports = [], []

    def design(rng, n):
        drawn.append((rng.random(n), rng.random((n, 2))))
        return drawn[-1]

    study = simulation.run(
        design, 0.5, sizes=[50], ks=[3], samples=260, progress=lambda *done: reports.append(done)
    )
    errors = np.array([knnidw.theta_knn(y, x, 3) for y, x in drawn]) - 0.5
    assert study.estimators == ("knn",)
    assert study.bias.item() == pytest.approx(errors.mean())
    assert study.variance.item() == pytest.approx(errors.var())
    assert reports[-1] == (260, 260)
    with pytest.raises(ValueError, match="truth is needed"):
        simulation.run(design)


@pytest.mark.filterwarnings("ignore")  # Dask's own
def test_a_dask_cluster_gives_the_serial_result():
    from distributed import Client

    options = {"sizes": [60, 90], "samples": 600, "seed": 7}
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as c:
        shared = simulation.run(**options, executor=c.get_executor())
    np.testing.assert_array_equal(shared.mse, simulation.run(**options).mse)
    assert not np.array_equal(shared.mse, simulation.run(**{**options, "seed": 8}).mse)
