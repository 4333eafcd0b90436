"""Tables 3 to 8 of the MR-ELM paper: accuracy on the unlabeled rows, by labels per class."""

import numpy as np

from app.learn.matrices import unit_rows
from benchmarks.papers.published import LABEL_COUNTS, RATIOS
from benchmarks.papers.trials import cell, cpu_timed, problem_of, stratified, unvalidated, validated

SUBSETS = {"cbcl": 1000, "usps_roweis": 250, "yaleb": None}  # rows drawn from each class
NODES = {"node_type": "sigmoid", "nodes": 1000}
GRAPH = {"neighbors": 7, "edge_weights": "binary", "laplacian": "plain"}
MR_ELM = NODES | GRAPH | {"graph_weight": 9}


def mr_elm(run):
    """Tables 5 to 7: MR-ELM and ELM with the paper's settings"""
    draws = {"cbcl": 10, "usps_roweis": 4, "yaleb": 3}
    yield from _curves(run, "MR-ELM", draws, _fitter("mr-elm", MR_ELM))
    yield from _curves(run, "ELM", draws, _fitter("elm", NODES))


def defaults(run):
    """Tables 5 to 7: `mr-elm` with no parameters"""
    yield from _curves(
        run, "`mr-elm`, no `params`", dict.fromkeys(SUBSETS, 2), _fitter("mr-elm", {})
    )


def auto(run):
    """Tables 5 to 7: `auto` with `image_shape`"""
    draws = {"cbcl": 5, "usps_roweis": 3, "yaleb": 2}
    yield from _curves(run, "`auto`, `image_shape`", draws, _fitter("auto", {}), images=True)


def rivals(run):
    """Tables 5 to 7: the paper's comparison methods, with its settings"""
    draws = {"cbcl": 2, "usps_roweis": 1, "yaleb": 1}
    yield from _curves(run, "SELM", draws, _fitter("selm", NODES | GRAPH))
    # The paper's width suits rows of length 1; its CA = 0.005 and CI = 0.01 are these weights.
    s_rlsc = {"scaling": "none", "kernel_width": 0.5, "cost": 200, "graph_weight": 2}
    yield from _curves(run, "S-RLSC", draws, _fitter("s-rlsc", s_rlsc, unvalidated), unit=True)
    for solver in ("switching", "annealing"):

        def tsvm(problem, solver=solver):
            params = {"solver": solver, "cost": 1 / (0.001 * len(problem.y))}
            return unvalidated(problem, "tsvm", params)

        yield from _curves(run, f"TSVM, {solver}", draws, tsvm)


def settings(run):
    """Tables 3, 4 and 8: node types, graph weights and numbers of nodes"""
    for node_type in ("sigmoid", "gaussian"):
        nodes = {"node_type": node_type}
        for name, params in (("ELM", NODES | nodes), ("MR-ELM", MR_ELM | nodes)):
            for labels in (10, 50, 100, 250):
                scores, _ = _trials(run, "cbcl", labels, 3, _fitter(name.lower(), params))
                yield cell("node-types", f"{name}, {node_type}", labels, scores)
        for ratio in RATIOS:
            fitter = _fitter("mr-elm", MR_ELM | nodes | {"graph_weight": ratio})
            yield cell("graph-weights", node_type, ratio, _trials(run, "cbcl", 50, 2, fitter)[0])
    for name, labels in (("usps_roweis", 100), ("yaleb", 30)):
        for count in (500, 1000, 2000):
            scores, _ = _trials(run, name, labels, 1, _fitter("mr-elm", MR_ELM | {"nodes": count}))
            yield cell("node-counts", name, count, scores)


def _fitter(algorithm, params, how=validated):
    return lambda problem: how(problem, algorithm, params)


def _curves(run, row, draws, fitter, **options):
    for name, counts in LABEL_COUNTS.items():
        times = []
        for labels in counts:
            scores, seconds = _trials(run, name, labels, draws[name], fitter, **options)
            times += seconds
            yield cell(name, row, labels, scores)
        yield cell("fit-times", row, name, times, digits=2)


def _trials(run, name, labels, draws, fitter, images=False, unit=False):
    """(accuracies, CPU seconds). As in the paper, 15% of the rows stay out of the fit."""
    data, scores, times = run.load(name), [], []
    X = unit_rows(data.X.astype(np.float32)) if unit else data.X
    for seed in run.seeds(draws):
        draw = stratified(data.y, labels, 0.15, seed, SUBSETS[name])
        shape = data.image_shape if images else None
        seconds, predict = cpu_timed(
            fitter, problem_of(X, data.y, draw, seed=seed, image_shape=shape)
        )
        scores.append(100 * np.mean(predict(X[draw.unlabeled]) == data.y[draw.unlabeled]))
        times.append(seconds)
    return scores, times
