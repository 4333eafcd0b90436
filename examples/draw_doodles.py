"""Draws the console's bundled example: small shaky doodles, of which only a few have a label.

Usage: python examples/draw_doodles.py app/console/examples/doodles.csv.gz
"""

import gzip
import sys
from pathlib import Path

import numpy as np

SIDE = 20
ROWS_PER_SHAPE = 150
LABELS_PER_SHAPE = 4
# This shape gets no label, so that the suggestions have something to discover.
HIDDEN = "moon"


def shapes():
    """Each shape as one pen stroke through points of the complex plane, about 2 wide."""
    turn = np.linspace(0, 2 * np.pi, 41)
    arc = np.linspace(-1, 1, 20)
    lobes = 13 * np.cos(turn) - 5 * np.cos(2 * turn) - 2 * np.cos(3 * turn) - np.cos(4 * turn)
    tips = np.arange(11)
    swim = np.linspace(-0.7, 0.7, 40) * np.pi
    body = 1.26 * np.cos(swim) - 0.26 - 0.53j * np.sin(2 * swim)
    outer = -np.exp(2.1j * arc)
    return {
        "arrow": np.array([-1, 1, 0.3 + 0.7j, 1, 0.3 - 0.7j]),
        "fish": np.r_[body, body[0]],
        "heart": np.sin(turn) ** 3 + 1j * (lobes + 2.5) / 15,
        "house": np.array([-7 + 1j, -7 - 9j, 7 - 9j, 7 + 1j, 10 + 1j, 10j, -10 + 1j, 7 + 1j]) / 10,
        "moon": np.r_[outer, 0.5 - 0.65 * np.cos(arc * np.pi / 2) + 0.86j * arc, outer[0]],
        "star": 1j * np.where(tips % 2, 0.45, 1.1) * np.exp(1j * np.pi * tips / 5),
    }


def draw(stroke, rng):
    """One shaky drawing of `stroke`, as SIDE × SIDE levels of ink from 0 to 9."""
    along = np.r_[0, np.cumsum(np.abs(np.diff(stroke)))]
    steps = np.linspace(0, 1, 200)
    pen = np.interp(steps * along[-1], along, stroke)
    for waves in (1, 2, 3):
        pen += (
            0.065 * complex(*rng.normal(size=2)) * np.sin(2 * np.pi * waves * steps + rng.random())
        )
    pen = pen.real * rng.uniform(0.7, 1) + 1j * pen.imag * rng.uniform(0.7, 1)
    pen = pen * np.exp(1j * rng.uniform(-np.pi, np.pi)) + 0.07 * complex(*rng.normal(size=2))
    axis = np.linspace(-1.15, 1.15, SIDE)
    distance = np.abs((axis - 1j * axis[:, None])[..., None] - pen).min(axis=-1)
    return np.rint(9 * np.clip(1.3 - distance / rng.uniform(0.085, 0.11), 0, 1)).astype(int)


def main(path):
    rng = np.random.default_rng(0)
    lines = []
    for name, stroke in shapes().items():
        for count in range(ROWS_PER_SHAPE):
            label = name if count < LABELS_PER_SHAPE and name != HIDDEN else ""
            lines.append(",".join([label, *map(str, draw(stroke, rng).ravel())]))
    rng.shuffle(lines)
    header = ",".join(["label", *(f"pixel{index}" for index in range(SIDE * SIDE))])
    Path(path).write_bytes(gzip.compress("\n".join([header, *lines, ""]).encode(), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])
