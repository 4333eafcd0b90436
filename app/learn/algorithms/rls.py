"""Regularised least squares: a kernel and a squared loss."""

from functools import partial

from app.learn.candidates import Algorithm
from app.learn.framework.losses import squared_loss
from app.learn.framework.memory import memory
from app.learn.framework.params import CodeParams, GraphParams, KernelParams, SquaredParams
from app.learn.framework.penalties import code_penalty, graph_penalty
from app.learn.framework.recipe import semi_supervised, supervised


class RlsParams(SquaredParams, KernelParams):
    pass


class LapRlsParams(GraphParams, RlsParams):
    pass


class SRlscParams(CodeParams, RlsParams):
    pass


RLS = Algorithm(
    name="rls",
    summary="Regularised least squares, also called kernel ridge regression or kernel ELM.",
    tasks=("classification", "regression"),
    params=RlsParams,
    candidates=partial(supervised, loss=squared_loss),
    memory=memory,
    supervised=True,
)

LAPRLS = Algorithm(
    name="laprls",
    summary="Laplacian least squares: a kernel, with scores kept smooth on a neighbour graph.",
    tasks=("classification", "regression"),
    params=LapRlsParams,
    candidates=partial(semi_supervised, penalty=graph_penalty, loss=squared_loss),
    memory=memory,
)

S_RLSC = Algorithm(
    name="s-rlsc",
    summary="Sparse regularised least squares: each row's score follows the rows that rebuild it.",
    tasks=("classification", "regression"),
    params=SRlscParams,
    candidates=partial(semi_supervised, penalty=code_penalty, loss=squared_loss),
    memory=memory,
)
