"""Parameters that several algorithms share, so that one idea has one name and one range."""

from typing import Annotated, TypeAlias

from pydantic import Field

from app.learn.scaling import ScalingKind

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
