"""What every algorithm is given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A dense array of any real type (pixels stay bytes), or a float32 `scipy.sparse.csr_array`.
Matrix: TypeAlias = Any
Task: TypeAlias = Literal["classification", "regression"]
# Long loops call this with the stage and the share of the whole fit that is done.
Progress: TypeAlias = Callable[[str, float], None]

T = TypeVar("T")

# On fewer rows than this, making a part again is about as quick as storing and loading it.
_REUSE_ROWS = 5000


def no_progress(stage: str, fraction: float) -> None:
    """The callback for a caller that does not watch."""


@dataclass(frozen=True, eq=False)
class Problem:
    X: Matrix  # (n, d), finite: labeled and unlabeled rows, in any order
    labeled: Array  # (l,) positions in X, ascending
    y: Array  # (l,) class numbers from 0, each used at least once; or real targets
    classes: tuple[str, ...] = ()  # the classes' names, for messages; none in regression
    # (d,) True where a column is a measurement in units of its own, which may need rescaling;
    # False where the scale is already right (indicators, TF-IDF, embeddings). None: all True.
    measured: Array | None = None
    image_shape: tuple[int, ...] | None = None
    class_prior: Array | None = None  # (C,) sums to 1
    class_weight: Array | Literal["balanced"] | None = None  # (C,)
    # (l,) False for a label added to an earlier model: such rows were picked, not drawn.
    first_labels: Array | None = None
    set_aside: Array = field(default_factory=lambda: np.zeros(0, int))  # labeled, but not used
    seed: int = 0
    memory_limit: int = 8 << 30  # bytes that the fit may use
    progress: Progress = no_progress
    # Stored parts that do not depend on labels, by name. A fit reads and adds to it, so a
    # later fit on the same rows, options and seed can start from it.
    reusable: dict[str, Any] = field(default_factory=dict)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def n_rows(self) -> int:
        return int(self.X.shape[0])

    @cached_property
    def unlabeled(self) -> Array:
        return np.delete(np.arange(self.n_rows), np.r_[self.labeled, self.set_aside])

    @cached_property
    def targets(self) -> Array:
        """The labels as real numbers: (l, C) of zeros and ones, or (l, 1) in regression."""
        if self.classes:
            return np.eye(len(self.classes))[self.y]
        return self.y.astype(np.float64)[:, None]

    @cached_property
    def shares(self) -> Array:
        """(C,) each class's share of the labels."""
        return np.bincount(self.y) / len(self.y)

    @cached_property
    def picked(self) -> Array:
        """(l,) True for labels that were added to an earlier model."""
        return np.zeros(len(self.y), bool) if self.first_labels is None else ~self.first_labels

    @cached_property
    def credit(self) -> Array:
        """(l,) how far each labeled row speaks for the population. Picked ones say little of it."""
        return np.where(self.picked, 0.25, 1)

    @cached_property
    def population_shares(self) -> Array:
        """(C,) the best guess at each class's share of all rows."""
        if self.class_prior is not None:
            return self.class_prior + 1e-9
        counts = np.bincount(self.y, self.credit)
        return np.asarray(counts / counts.sum())

    def with_labels(self, most: int) -> Self:
        """With about `most` random labels, and still a few of every class."""
        if len(self.y) <= most:
            return self
        order = self.rng("labels").permutation(len(self.y))
        kept = np.zeros(len(order), bool)
        kept[order[:most]] = True
        for label in range(len(self.classes)):
            kept[order[self.y[order] == label][:5]] = True
        rows = self.labeled
        first = ~self.picked[kept]
        return replace(
            self, labeled=rows[kept], y=self.y[kept], first_labels=first, set_aside=rows[~kept]
        )

    def reuse(self, name: str, make: Callable[[], T]) -> T:
        """The stored part of this name, made now if no earlier fit left it."""
        if self.n_rows < _REUSE_ROWS:
            return make()
        if name not in self.reusable:
            self.reusable[name] = make()
        return cast(T, self.reusable[name])

    def rng(self, purpose: str) -> np.random.Generator:
        """A random stream for one purpose, so that no step's draws depend on another's."""
        return np.random.default_rng([self.seed, *purpose.encode()])
