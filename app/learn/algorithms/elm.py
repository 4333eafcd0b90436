"""Extreme learning machines: random nodes and a squared loss.

Liu, Xia, Meng and Zhou, "Manifold regularized extreme learning machine" (2015).
"""

from functools import partial

from app.learn.candidates import Algorithm
from app.learn.framework.losses import squared_loss
from app.learn.framework.memory import memory
from app.learn.framework.params import GraphParams, NodeParams, SquaredParams
from app.learn.framework.penalties import graph_penalty
from app.learn.framework.recipe import semi_supervised, supervised


class ElmParams(SquaredParams, NodeParams):
    pass


class MrElmParams(GraphParams, ElmParams):
    pass


ELM = Algorithm(
    name="elm",
    summary="Extreme learning machine: ridge regression on random nodes.",
    tasks=("classification", "regression"),
    params=ElmParams,
    candidates=partial(supervised, loss=squared_loss),
    memory=memory,
    supervised=True,
)

MR_ELM = Algorithm(
    name="mr-elm",
    summary="Manifold regularised ELM: random nodes, with scores kept smooth on a neighbour graph.",
    tasks=("classification", "regression"),
    params=MrElmParams,
    candidates=partial(semi_supervised, penalty=graph_penalty, loss=squared_loss),
    memory=memory,
)
