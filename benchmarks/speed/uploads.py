"""From upload to stored job."""

import polars as pl

from benchmarks.service import Service
from benchmarks.speed.inputs import numeric_csv
from benchmarks.speed.report import GB, figure, median_seconds


def csv(run):
    """A numeric CSV from upload to stored job, beside `polars.read_csv` (medians of 3)"""
    for shape, columns in (("Long", 20), ("Wide", 784)):
        costs = []
        for megabytes in (100, 1000):
            path = numeric_csv(run.folder / "rows.csv", megabytes * run.scale, columns)
            subject = f"{shape}, {path.stat().st_size / 1e6:,.0f} MB"
            with Service(worker=False) as service, service.peak_memory() as memory:
                seconds = median_seconds(service.submit, path)
            costs.append((seconds, memory[-1] - memory[0]))
            yield figure(f"{subject}: time", seconds, "s")
            yield figure(f"{subject}: memory above idle", costs[-1][1] / GB, "GB")
            if megabytes == 100:
                ratio = seconds / median_seconds(pl.read_csv, path)
                yield figure(f"{subject}: time ÷ polars'", ratio, "×", at_most=8)
        for cost, small, large in zip(("time", "memory"), *costs, strict=True):
            yield figure(f"{shape}: {cost} at ten times the size", large / small, "×", at_most=12)
