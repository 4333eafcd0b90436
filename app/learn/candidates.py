"""What an algorithm is: parameters, a memory estimate, and candidates to choose among."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from app.learn.problem import Array, Matrix, Problem, Task
from app.learn.validation.folds import Folds


class Scorer(Protocol):
    """A fitted function. It is a `stored` object."""

    def scores(self, X: Matrix) -> Array:
        """(n, C) scores, larger for the likelier class; or (n, 1) values in regression."""


@dataclass(frozen=True)
class Candidate:
    """One setting of an algorithm, validated but not yet built."""

    params: dict[str, Any]  # as used
    held_out: Array  # (l, C) or (l, 1): scores from fits without the row's fold, else NaN
    build: Callable[[], Scorer]
    uses_unlabeled: bool
    eligible: bool = True  # False for a labels-only baseline that only feeds the report
    # `held_out` again, with the outer fold of this number left out of every fit too. It makes
    # the estimate of a choice among many candidates exact, which matters when labels are few.
    held_out_without: Callable[[int], Array] | None = None
    blind_weight: float = 0  # its part in a blend when no label can be held out
    blur: float = 0  # from 0 to 1, how many unlabeled rows it leaves between classes
    # Rows as it compares them, for suggestions and the map. None: the scaled columns.
    view: Callable[[Matrix], Matrix] | None = None


class Params(BaseModel):
    """Base of every algorithm's parameters. `None` means: choose it from the data."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Size:
    """What is known of a fit before its data is loaded."""

    rows: int
    labeled: int
    columns: int
    classes: int  # 0 in regression
    stored_values: int  # rows × columns, or the non-zero count of sparse rows
    image_shape: tuple[int, ...] | None
    memory_limit: int


P = TypeVar("P", bound=Params)


@dataclass(frozen=True)
class Algorithm(Generic[P]):
    name: str
    summary: str
    tasks: tuple[Task, ...]
    params: type[P]
    # The first eligible candidate is the default, kept unless validation clearly prefers another.
    candidates: Callable[[Problem, P, Folds], Iterable[Candidate]]
    # Peak bytes beside the data. It may refuse a size or parameter with a `SemifitError`.
    memory: Callable[[Size, P], int]
    supervised: bool = False  # makes no use of unlabeled rows
    most_labels: int | None = None  # it learns from a random part of any more than these
    # Sums several candidates' scorers with given factors. Without it, one candidate is chosen.
    combine: Callable[[list[Any], Array], Scorer] | None = None
