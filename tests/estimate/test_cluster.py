"""The guide's recipes for Dask give the serial results on a cluster of two processes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import knnidw

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text("utf-8")


def test_parquet_and_xarray_on_a_cluster(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    minutes = np.sort(rng.choice(5 * 1440, 900, replace=False))
    weather = pd.DataFrame(
        {
            "origin": rng.choice(["a", "b", "c"], 900),
            "time": pd.Timestamp("2024-05-01", tz="UTC") + pd.to_timedelta(minutes, "min"),
            "pressure": np.sin(minutes / 500) + 0.1 * rng.standard_normal(900),
        }
    )
    names = {"__name__": "__main__", "knnidw": knnidw, "weather": weather}
    section = GUIDE.split("## More than one machine")[1].split("\n## ")[0]
    monkeypatch.chdir(tmp_path)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        for recipe in re.findall(r"(?ms)^```python\n(.*?)^```", section):
            exec(recipe, names)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    serial = knnidw.average(weather.pressure, weather.time, by=weather.origin, every="D").to_frame()
    found = names["from_parquet"].sort_index()
    assert found.index.tolist() == serial.index.tolist()
    np.testing.assert_allclose(found.iloc[:, :5], serial.iloc[:, :5], rtol=1e-9)
    np.testing.assert_allclose(names["from_xarray"].values.ravel(), serial.value, rtol=1e-9)
