"""The public data sets, and random draws of labeled, unlabeled and new rows from them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Dataset:
    name: str
    X: np.ndarray  # as stored: integer types are kept, and news4 is a CSR array
    y: np.ndarray
    image_shape: tuple[int, ...] | None
    extras: dict  # `split`, `group`, `scale` and the like


@dataclass(frozen=True)
class Draw:
    """Positions in a data set."""

    labeled: np.ndarray
    unlabeled: np.ndarray
    new: np.ndarray

    @property
    def training(self):
        return np.concatenate([self.labeled, self.unlabeled])


def load(folder, name):
    with np.load(Path(folder) / f"{name}.npz") as file:
        arrays = dict(file)
    if "X" not in arrays:
        parts = tuple(arrays.pop(key) for key in ("data", "indices", "indptr"))
        arrays["X"] = sparse.csr_array(parts, shape=tuple(arrays.pop("shape")), dtype=np.float32)
    shape = tuple(int(side) for side in arrays.pop("image_shape", ())) or None
    return Dataset(name, arrays.pop("X"), arrays.pop("y"), shape, arrays)


def draw(y, per_class, seed, most_rows=4000, equal=False):
    """Hold out a fifth of at most `most_rows` rows, and label some of the rest.

    Labels number `per_class` on average, in the classes' own shares and on at most half of the
    training rows; with `equal`, exactly `per_class` of each; with `per_class=None`, all.
    """
    order = np.random.default_rng(seed).permutation(len(y))[:most_rows]
    new, training = np.split(order, [len(order) // 5])
    if per_class is None:
        return Draw(training, training[:0], new)
    classes, counts = np.unique(y[training], return_counts=True)
    total = min(per_class * len(classes), len(training) // 2)
    shares = np.maximum(np.round(total * counts / counts.sum()), 1).astype(int)
    wanted = np.full(len(classes), per_class) if equal else shares
    chosen = np.zeros(len(training), bool)
    for label, count in zip(classes, wanted, strict=True):
        chosen[np.flatnonzero(y[training] == label)[:count]] = True
    return Draw(training[chosen], training[~chosen], new)
