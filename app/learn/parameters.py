"""Parameters that several algorithms share, and how hard to search for those left out."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypeVar

from pydantic import Field

from app.learn.folds import Folds
from app.learn.problem import Array, Problem
from app.learn.scaling import ScalingKind

T = TypeVar("T")

# With more labels than this, a wide search costs much and gains little.
_MANY_LABELS = 2000

Cost: TypeAlias = Annotated[
    float | None,
    Field(
        ge=1e-12,
        le=1e12,
        description="Weight of errors on labeled rows against the size of the coefficients. "
        "Larger fits the labels more closely.",
    ),
]
ScalingChoice: TypeAlias = Annotated[
    ScalingKind | None,
    Field(
        description="How columns are scaled first: `none`, `center` (one factor for all), "
        "`standard` (a factor for each) or `tfidf` (for counts)."
    ),
]
SampleRows: TypeAlias = Annotated[
    int,
    Field(
        ge=2,
        le=100_000_000,
        description="The most rows to learn from: every labeled row, then unlabeled ones at random.",
    ),
]


def worth_trying(settings: Sequence[T], problem: Problem, folds: Folds) -> Sequence[T]:
    """The settings, or only the first where the others cannot be validated or afforded."""
    return settings if len(folds.rows) and len(problem.y) <= _MANY_LABELS else settings[:1]


def refit_folds(folds: Folds) -> list[Array]:
    """The groups to hold out, for a solver that must start again for each."""
    return folds.merged(5 if len(folds.fold_of) <= _MANY_LABELS else 3)
