"""The average CO2 at Mauna Loa from 1958 to 2001, from a sample that favours recent years."""

from pathlib import Path

import numpy as np

import knnidw

weeks, co2 = np.loadtxt(
    Path(__file__).parent / "data" / "co2_weekly.csv",
    dtype="datetime64[D], float64",
    delimiter=",",
    skiprows=1,
    unpack=True,
)
elapsed = (weeks - weeks[0]) / (weeks[-1] - weeks[0])
kept = np.random.default_rng(0).random(len(weeks)) < 0.02 + 0.25 * elapsed**2

period = weeks[0], weeks[-1]
result = knnidw.average(co2[kept], weeks[kept], support=period)
print(result, end="\n\n")

# The paper's formula gives an average too, as theta(y) / theta(1), but no standard error.
theta_y, theta_1 = (knnidw.theta_knn(y[kept], elapsed[kept], k=5) for y in (co2, np.ones_like(co2)))

print(f"From all {len(weeks)} weeks:   {knnidw.average(co2, weeks, support=period).value:.2f} ppm")
print(f"From {kept.sum()} of them")
print(f"  knnidw.average:      {result.value:.2f} ppm")
print(f"  the paper's formula: {theta_y / theta_1:.2f} ppm")
print(f"  plain mean:          {co2[kept].mean():.2f} ppm")

# One call gives a result for each window. These are ten years wide; with pandas, every="10YS".
print()
print(knnidw.average(co2[kept], weeks[kept], support=period, every=np.timedelta64(522, "W")))
