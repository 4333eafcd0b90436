"""The MCUCSVM paper's errors (its Table 3) and solver times (its Table 4)."""

from collections import defaultdict
from itertools import product
from statistics import median

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

from app.learn.algorithms.svm import UcSvmParams
from app.learn.framework.penalties import graph_penalty, latent_penalty
from app.learn.framework.recipe import penalised_space
from app.learn.problem import Problem
from app.learn.solvers.hinge import on_principal_axes, solve_hinge, solve_one_against_rest
from benchmarks.datasets import Draw
from benchmarks.papers.general_solver import general_optimum
from benchmarks.papers.trials import cell, cpu_timed, problem_of, stratified, validated

GRAPH = {"scaling": "none", "neighbors": 6, "edge_weights": "binary", "laplacian": "normalized"}
# Labels per class (the paper's are lost but for Isolet), and its kernels.
SETS = {
    "isolet": (2, {"kernel": "rbf", "kernel_width": 10}),
    "news4": (10, {"kernel": "cosine"}),
    "umist": (3, {"kernel": "linear"}),
    "coil20": (2, {"kernel": "linear"}),
}
COSTS, GRAPH_WEIGHTS = (0.1, 1, 10, 100), (0.1, 1, 10)
METHODS = {
    "MCSVM": (graph_penalty, (0,), solve_hinge),
    "LapSVM": (graph_penalty, GRAPH_WEIGHTS, solve_one_against_rest),
    "MCLapSVM": (graph_penalty, GRAPH_WEIGHTS, solve_hinge),
    "MCUCSVM": (latent_penalty, GRAPH_WEIGHTS, solve_hinge),
}


def svm_errors(run):
    """The MCUCSVM paper's errors, at the best setting of a grid"""
    for name, (per_class, _) in SETS.items():
        errors = defaultdict(lambda: defaultdict(list))
        for split in _splits(run, name, per_class, draws=1 if name == "news4" else 2):
            for (method, (penalty, weights, solver)), labeled in product(
                METHODS.items(), split.draws
            ):
                for weight, cost in product(weights, COSTS):
                    errors[method][weight, cost].append(
                        split.errors(penalty, weight, solver, cost, labeled)
                    )
        for method, grid in errors.items():
            # The paper picks by the reported errors; this looks at the unlabeled rows' only.
            unlabeled, new = min((np.array(e).T for e in grid.values()), key=lambda e: e[0].mean())
            yield cell("svm-errors", f"{name}, unlabeled", method, unlabeled)
            yield cell("svm-errors", f"{name}, test", method, new)


def isolet(run):
    """Isolet with no parameters: each of the 30 speakers labeled in turn"""
    data = run.load("isolet")
    speaker, test = data.extras["group"], data.extras["split"] == 1
    for algorithm in ("mcsvm", "mclapsvm", "mcucsvm"):
        errors = []
        for chosen in range(30):
            parts = speaker == chosen, ~test & (speaker != chosen), test
            draw = Draw(*map(np.flatnonzero, parts))
            wrong = validated(problem_of(data.X, data.y, draw), algorithm, {})(data.X) != data.y
            errors.append([100 * wrong[rows].mean() for rows in (draw.unlabeled, draw.new)])
        for row, values in zip(("unlabeled", "test"), np.transpose(errors), strict=True):
            yield cell("isolet", row, f"`{algorithm}`", values)


def solver_times(run):
    """The dual solver beside Clarabel, to 1e-4 of the optimum"""
    for name, (per_class, _) in (SETS | {"coil20": (10, None)}).items():
        split = next(_splits(run, name, per_class, draws=1))
        labeled = split.draws[0]
        y = split.y[labeled]
        for method, (penalty, weights, solver) in METHODS.items():
            Z = split.features(penalty, 1 if any(weights) else 0)[0][labeled]
            theirs, optimum = cpu_timed(general_optimum, Z, y, 1, solver is not solve_hinge)
            reached, proven = _times_to_optimum(solver, Z, y, optimum)
            row = f"{name}, {method}"
            yield cell("solver-times", row, "Clarabel, ms", [1000 * theirs])
            yield cell("solver-times", row, "Reached, ms", [1000 * reached])
            yield cell("solver-times", row, "Ratio", [theirs / reached])
            yield cell("solver-times", row, "Proven, ms", [1000 * proven])
            yield cell("solver-times", row, "Ratio, proven", [theirs / proven])


def _times_to_optimum(solver, Z, y, optimum):
    """Seconds until the objective is within 1e-4 of the optimum, and until the gap proves it."""
    exact = _solve(solver, Z, y, 1, 1e-7)[1].objective
    if abs(exact / optimum - 1) > 2e-4:
        raise RuntimeError(f"The solvers disagree: {exact} and {optimum}")
    times = []
    for gap in (0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4):
        if _solve(solver, Z, y, 1, gap)[1].objective >= (1 - 1e-4) * exact:
            times.append(median(cpu_timed(_solve, solver, Z, y, 1, gap)[0] for _ in range(3)))
    return times[0], times[-1]


def _solve(solver, Z, y, cost, tolerance=1e-3):
    turned, turn_back = on_principal_axes(Z)
    solution = solver(turned, y, y.max() + 1, cost, tolerance=tolerance)
    return turn_back(solution.weights), solution


class _Split:
    """Training and test rows in the algorithms' own features, shared by many label draws."""

    def __init__(self, name, X, y, training, new, draws):
        self.y, self.new_y, self.draws = y[training].astype(int), y[new], draws
        # The features do not depend on the labels; calling every row labeled yields them all.
        problem = Problem(X[training], np.arange(len(training)), self.y)
        params = UcSvmParams(**GRAPH, **SETS[name][1])
        self.spaces = {}
        for penalty in (graph_penalty, latent_penalty):
            space = penalised_space(problem, params, penalty)
            self.spaces[penalty] = space, space.basis.features(X[new]) @ space.rotation

    def features(self, penalty, weight):
        space, new = self.spaces[penalty]
        shrink = space.shrink(weight)
        return space.features * shrink, new * shrink

    def errors(self, penalty, weight, solver, cost, labeled):
        """% wrong among the unlabeled and the test rows."""
        space, new = self.spaces[penalty]
        shrink = space.shrink(weight)
        W = (
            shrink[:, None]
            * _solve(solver, space.features[labeled] * shrink, self.y[labeled], cost)[0]
        )
        wrong = np.delete((space.features @ W).argmax(axis=1) != self.y, labeled)
        return 100 * wrong.mean(), 100 * np.mean((new @ np.float32(W)).argmax(axis=1) != self.new_y)


def _splits(run, name, per_class, draws):
    data = run.load(name)
    if name == "news4":
        X = type(data.X)(TfidfTransformer().fit_transform(data.X), dtype=np.float32)
    else:
        X = (data.X / data.extras.get("scale", 255)).astype(np.float32)
    if name == "isolet":
        training, new = (np.flatnonzero(data.extras["split"] == part) for part in (0, 1))
        speakers = [np.flatnonzero(data.extras["group"][training] == s) for s in range(30)]
        yield _Split(name, X, data.y, training, new, speakers)
        return
    for seed in run.seeds(draws):
        split = stratified(data.y, 0, 0.2, seed)
        y = data.y[split.training]
        labeled = [stratified(y, per_class, 0, [seed, k]).labeled for k in range(5)]
        yield _Split(name, X, data.y, split.training, split.new, labeled)
