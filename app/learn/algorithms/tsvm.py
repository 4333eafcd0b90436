"""The linear transductive SVM: it keeps each class's boundary away from unlabeled rows too."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
from pydantic import Field

from app.learn.candidates import Algorithm, Candidate, Params, Size
from app.learn.functions import Expansion
from app.learn.parameters import Cost, SampleRows, ScalingChoice, refit_folds, worth_trying
from app.learn.problem import Array, Problem
from app.learn.sample import take_sample, typical_distance
from app.learn.solvers.transductive import Design, Transduction
from app.learn.validation.folds import Folds

# Costs to try, the default first, for the mean loss on rows at a typical distance of 1.
_COSTS = (1000.0, 100.0, 1e4)
_COMPONENTS = 256
_VALUES_AT_ONCE = 1 << 18  # rows × problems


class TsvmParams(Params):
    scaling: ScalingChoice = None
    cost: Cost = None
    solver: Literal["switching", "annealing"] = Field(
        "switching", description="Swap guessed labels as their weight rises, or cool soft guesses."
    )
    unlabeled_weight: float = Field(
        1.0,
        ge=0,
        le=1000,
        description="Weight of the unlabeled rows' mean loss against the labeled rows'. "
        "0 uses no unlabeled rows.",
    )
    sample_rows: SampleRows = 10_000


class _Setup:
    """The rows as the solver sees them, and a binary problem for each class in each fold."""

    def __init__(self, problem: Problem, params: TsvmParams, folds: Folds) -> None:
        self.problem, self.params, self.groups = problem, params, refit_folds(problem, folds)
        most_rows = params.sample_rows if params.unlabeled_weight else 0
        sample = take_sample(problem, params.scaling, most_rows)
        # Uncorrelated columns make the solver's diagonal preconditioner nearly exact.
        self.sample = sample.projected(_COMPONENTS, problem.rng("components"))
        others = np.delete(np.arange(sample.X.shape[0]), sample.labeled)
        X = self.sample.X[np.concatenate([sample.labeled, others])]
        self.distance = typical_distance(X, problem.rng("width"))
        self.X = np.hstack([X / self.distance, np.ones((len(X), 1), np.float32)])

    def candidate(
        self, cost: float, solve: Callable[[Transduction], Array], used: dict[str, Any]
    ) -> Candidate:
        weights = self._solve(cost, solve)
        held_out = np.full(self.problem.targets.shape, np.nan)
        for fold, group in enumerate(self.groups):
            held_out[group] = self.X[group] @ weights[:, fold]
        used = self.params.model_dump() | self.sample.params | {"cost": cost} | used
        unlabeled = bool(used["unlabeled_weight"])
        eligible = unlabeled or not (
            self.sample.has_unlabeled and "unlabeled_weight" in self.params.model_fields_set
        )
        scorer = Expansion(self.sample.steps, weights[:-1, -1] / self.distance, weights[-1, -1])
        return Candidate(used, held_out, lambda: scorer, unlabeled, eligible)

    def _solve(self, cost: float, solve: Callable[[Transduction], Array]) -> Array:
        """(features, folds + 1, C) weights; the last fold leaves no label out."""
        y, prior, n_classes = self.problem.y, self.problem.class_prior, len(self.problem.classes)
        classes = np.arange(n_classes) if n_classes > 2 else np.ones(1, int)
        kept = np.ones((len(y), len(self.groups) + 1), np.float32)
        for fold, group in enumerate(self.groups):
            kept[group, fold] = 0
        kept /= kept.sum(axis=0)
        shares = np.bincount(y) / len(y) if prior is None else prior
        ridge = float(np.clip(1 / (cost * len(y) * self.distance**2), 1e-7, 1e7))
        design = Design(self.X, ridge)

        count, parts = kept.shape[1] * len(classes), []
        step = max(8, _VALUES_AT_ONCE // max(self.X.shape))
        for start in range(0, count, step):
            self.problem.progress("solve", 0.1 + 0.8 * start / count)
            folds, places = np.divmod(np.arange(start, min(start + step, count)), len(classes))
            member, weights = y[:, None] == classes[places], kept.take(folds, axis=1)
            batch = Transduction(
                design,
                weights * member,
                weights * ~member,
                shares[classes[places]],
                self.params.unlabeled_weight,
            )
            parts.append(solve(batch))
        W = np.hstack(parts).reshape(-1, kept.shape[1], len(classes))
        return W if n_classes > 2 else np.concatenate([-W, W], axis=2)


def _candidates(problem: Problem, params: TsvmParams, folds: Folds) -> Iterator[Candidate]:
    setup = _Setup(problem, params, folds)
    unit = 1 / (len(problem.y) * setup.distance**2)
    usual = [float(np.clip(cost * unit, 1e-12, 1e12)) for cost in _COSTS]
    costs = [params.cost] if params.cost else worth_trying(usual, problem, folds)
    if setup.sample.has_unlabeled:
        solve = Transduction.switching if params.solver == "switching" else Transduction.annealing
        yield setup.candidate(costs[0], solve, {})
    for cost in costs:
        yield setup.candidate(cost, Transduction.labels_only, {"unlabeled_weight": 0.0})


def _memory(size: Size, params: TsvmParams) -> int:
    rows = min(size.rows, max(params.sample_rows, size.labeled))
    values = rows * (size.stored_values // size.rows + 1)
    weights = size.columns * (4 * size.classes + 24 * _COMPONENTS)
    return (
        32 * values
        + 800 * max(rows, _VALUES_AT_ONCE // 8)
        + weights
        + 100 * size.labeled * size.classes
    )


TSVM = Algorithm(
    name="tsvm",
    summary="Transductive SVM: a linear boundary that also avoids the unlabeled rows.",
    tasks=("classification",),
    params=TsvmParams,
    candidates=_candidates,
    memory=_memory,
)
