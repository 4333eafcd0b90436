"""Running `auto`'s plan: every trial on a sample, then the leading ones again at full size."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import cast

import numpy as np
from pydantic import Field
from scipy import sparse, special

from app.learn.auto.blend import Blend, combine, scores_of
from app.learn.auto.images import recognise_shape
from app.learn.auto.lenses import Lens
from app.learn.auto.plan import MOST_LANDMARKS, Family, Plan, Trial, graph_rows
from app.learn.candidates import Algorithm, Candidate, Params, Size
from app.learn.matrices import sample_rows
from app.learn.problem import Array, Problem
from app.learn.threads import side_by_side
from app.learn.validation.calibration import softmax
from app.learn.validation.folds import Folds
from app.learn.validation.selection import choose

_SAMPLE_ROWS = 4000
_MOST_LABELS = 30_000
_FINALISTS = 2
_BLUR_ROWS = 256


class AutoParams(Params):
    use_unlabeled: bool = Field(True, description="False leaves only the labels-only models.")
    find_images: bool = Field(
        True, description="Without `image_shape`, try image features if columns look like pixels."
    )


def candidates(problem: Problem, params: AutoParams, folds: Folds) -> list[Candidate]:
    plan = _plan(problem, params, folds)
    trials = _trials(plan, params)
    jobs = [partial(_run, plan, trial, trial.first) for trial in trials]
    results = side_by_side(jobs, lambda done: problem.progress("candidates", 0.1 + 0.4 * done))
    if any(trial.larger for trial in trials):
        parts = choose(problem, folds.rows, list(chain(*results)), blend=True).parts
        say = np.bincount(np.repeat(range(len(trials)), list(map(len, results))), parts)
        larger = [(i, family) for i in np.argsort(-say) if (family := trials[i].larger)]
        finalists = [(i, family) for i, family in larger[:_FINALISTS] if say[i] > 0.1]
        jobs = [partial(_run, plan, trials[i], family) for i, family in finalists]
        finals = side_by_side(jobs, lambda done: problem.progress("solve", 0.5 + 0.4 * done))
        for (i, _), result in zip(finalists, finals, strict=True):
            results[i] = result
    return list(chain(*results))


def _plan(problem: Problem, params: AutoParams, folds: Folds) -> Plan:
    rows = sample_rows(problem.n_rows, _SAMPLE_ROWS, problem.rng("lens"))
    given = Lens(problem, "columns", None, problem.X[rows], problem.X[problem.labeled])
    unlabeled = np.isin(rows, problem.unlabeled)
    enough = params.use_unlabeled and unlabeled.sum() >= max(10, len(rows) / 5)
    return Plan(problem, folds, given, unlabeled if enough else None)


def _trials(plan: Plan, params: AutoParams) -> list[Trial]:
    problem, given = plan.problem, plan.given
    shape = problem.image_shape
    if not shape and params.find_images and not sparse.issparse(given.sample):
        shape = recognise_shape(given.sample)
    views = [plan.pixels(shape), plan.columns(brief=True)] if shape else [plan.columns(brief=False)]
    jobs = [partial(list[Trial], view) for view in views]
    return list(chain(*side_by_side(jobs, lambda done: problem.progress("views", 0.1 * done))))


def _run(plan: Plan, trial: Trial, family: Family) -> list[Candidate]:
    from sklearn import config_context  # slow to import, and only fits need it

    with config_context(skip_parameter_validation=True):  # which takes longer than a small tree
        found = [replace(candidate, view=trial.lens.path.rows) for candidate in family()]
    for position, weight in trial.blind_weights.items():
        found[position] = replace(found[position], blind_weight=weight)
    problem = plan.problem
    if plan.unlabeled is None or not problem.classes or not found:
        return found
    rows = np.flatnonzero(plan.unlabeled)
    rows = rows[sample_rows(len(rows), _BLUR_ROWS, problem.rng("blur"))]
    known = {trial.lens.path: trial.lens.sample[rows]}
    scores = scores_of([cast(Blend, candidate.build()) for candidate in found], known)
    return [replace(c, blur=_blur(part)) for c, part in zip(found, scores, strict=True)]


def _blur(scores: Array) -> float:
    """The mean entropy of standardised scores: low where boundaries run through sparse ground."""
    scores = scores - scores.mean(axis=0)
    scores -= scores.mean(axis=1, keepdims=True)
    chances = softmax(2 * scores / (scores.std() + 1e-12))
    return float(special.entr(chances).sum(axis=1).mean() / np.log(scores.shape[1]))


def memory(size: Size, params: AutoParams) -> int:
    width, labeled = size.stored_values // size.rows + 1, min(size.labeled, _MOST_LABELS)
    lenses = 4 * (min(size.rows, _SAMPLE_ROWS) + labeled) * (3 * width + 2500)
    kernels = 8 * labeled * (6 * min(labeled, MOST_LANDMARKS) + 60 * size.classes)
    graphs = _FINALISTS * graph_rows(size.rows) * (4 * width + 6000)
    components = 4000 * size.columns
    return (100 << 20) + lenses + kernels + graphs + components


AUTO = Algorithm(
    name="auto",
    summary="Tries kernel, graph, tree and self-trained models on several views of the data, "
    "and blends the best by validation on the labeled rows.",
    tasks=("classification", "regression"),
    params=AutoParams,
    candidates=candidates,
    memory=memory,
    most_labels=_MOST_LABELS,
    combine=combine,
)
