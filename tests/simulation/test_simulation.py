import csv
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import run

import knnidw
from knnidw import simulation

REFERENCE = Path(__file__).parents[1] / "data" / "figure1.csv"  # plain NumPy, 50,000 samples


def read(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    return {
        (row["estimator"], row["n"], row["k"]): (float(row["bias"]), float(row["variance"]))
        for row in rows
    }


def test_the_command_reproduces_the_papers_study(tmp_path):
    command = [sys.executable, "-m", "knnidw.simulation", "--csv", "a.csv"]
    assert "10,000 samples" in run(*command, cwd=tmp_path)

    found, expected = read(tmp_path / "a.csv"), read(REFERENCE)
    assert found.keys() == expected.keys()
    noise = np.sqrt(1 / 10_000 + 1 / 50_000)
    for cell, (bias, variance) in expected.items():
        assert found[cell][0] == pytest.approx(bias, abs=4 * noise * np.sqrt(variance))
        assert found[cell][1] == pytest.approx(variance, rel=4 * noise * np.sqrt(2.5))


def test_the_command_draws_the_figure(tmp_path):
    pytest.importorskip("matplotlib")
    run(sys.executable, "-m", "knnidw.simulation", "--samples=9", "--figure=a.png", cwd=tmp_path)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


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


def test_one_size_may_be_an_integer_and_no_seed_draws_afresh():
    listed = simulation.run(sizes=[50], samples=5)
    np.testing.assert_array_equal(simulation.run(sizes=50, samples=5).mse, listed.mse)
    first, second = (simulation.run(sizes=50, samples=5, seed=None) for _ in range(2))
    assert not np.array_equal(first.mse, second.mse)
    again = simulation.run(sizes=50, samples=5, seed=first.seed)
    np.testing.assert_array_equal(again.mse, first.mse)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("seed", seed) for seed in (-1, 1.5, "0", [1], np.random.default_rng(0))),
        *(("sizes", sizes) for sizes in (None, 50.0, [], [1], "50", [[50]])),
        *(("samples", samples) for samples in (None, 1, 1e4)),
        *(("truth", truth) for truth in ("1", np.nan, [1, 2])),
        ("design", "paper"),
        ("design", lambda rng, n: rng.random(n)),
        ("executor", 4),
        ("progress", True),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} must"):
        simulation.run(**{"truth": 1, "sizes": 50, "samples": 5, name: value})


@pytest.mark.filterwarnings("ignore")  # Dask's own
def test_a_dask_cluster_gives_the_serial_result():
    from distributed import Client

    options = {"sizes": [60, 90], "samples": 600, "seed": 7}
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as c:
        shared = simulation.run(**options, executor=c.get_executor())
    np.testing.assert_array_equal(shared.mse, simulation.run(**options).mse)
    assert not np.array_equal(shared.mse, simulation.run(**{**options, "seed": 8}).mse)
