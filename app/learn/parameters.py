"""Parameters that several algorithms share, and how hard to search for those left out."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypeVar

from pydantic import Field

from app.learn.geometry.scaling import ScalingKind
from app.learn.problem import Array, Problem
from app.learn.validation.folds import Folds

T = TypeVar("T")

# With more labels, or labels × classes, a wide search costs much and gains little.
_MANY_LABELS = 2000
_MANY_SCORES = 100_000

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
        description="The most rows to learn from: every labeled row, then random other ones.",
    ),
]


def worth_trying(
    settings: Sequence[T], problem: Problem, folds: Folds, least: int = 1
) -> Sequence[T]:
    """The settings, or only the first few where the others cannot be validated or afforded.

    With two folds, each fit has half the labels and favours settings that suit so few.
    """
    return settings if len(folds.groups) > 2 and not _many_labels(problem) else settings[:least]


def refit_folds(problem: Problem, folds: Folds) -> list[Array]:
    """The groups to hold out, for a solver that must start again for each."""
    return folds.merged(3 if _many_labels(problem) else 5)


def _many_labels(problem: Problem) -> bool:
    return len(problem.y) > _MANY_LABELS or problem.targets.size > _MANY_SCORES
