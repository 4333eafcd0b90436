"""What the sections share. A section yields its table's rows, each a dict by column."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.service import write_arrays

GB = 1e9


@dataclass(frozen=True)
class Run:
    data: Path
    folder: Path  # for inputs, which are written before the clock starts
    scale: float

    def size(self, full, least=1):
        return max(round(full * self.scale), least)

    def file(self, name, X, y=None):
        with (path := self.folder / name).open("wb") as file:
            write_arrays(file, X, y)
        return path


def timed(call, *args, **kwargs):
    """(seconds, result)"""
    start = time.perf_counter()
    result = call(*args, **kwargs)
    return time.perf_counter() - start, result


def median_seconds(call, *args, repeats=3, **kwargs):
    return statistics.median(timed(call, *args, **kwargs)[0] for _ in range(repeats))


def figure(measure, value, unit, *, at_most=None, at_least=None):
    """A row with one figure, and its target if it has one."""
    row = {"Measure": measure, "Figure": f"{number(value)} {unit}".strip(), "Target": "", "Met": ""}
    if at_most is not None:
        row |= {"Target": f"≤ {at_most:g} {unit}", "Met": "yes" if value <= at_most else "**no**"}
    if at_least is not None:
        row |= {"Target": f"≥ {at_least:g} {unit}", "Met": "yes" if value >= at_least else "**no**"}
    return row


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def print_table(rows):
    for index, row in enumerate(rows):
        if index == 0:
            print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
        cells = (cell if isinstance(cell, str) else number(cell) for cell in row.values())
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
