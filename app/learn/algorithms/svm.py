"""Support vector machines: a kernel and a hinge loss."""

from functools import partial

from app.learn.candidates import Algorithm
from app.learn.framework.losses import binary_hinge, multiclass_hinge
from app.learn.framework.memory import memory
from app.learn.framework.params import GraphParams, HingeParams, KernelParams, LatentGraphParams
from app.learn.framework.penalties import graph_penalty, latent_penalty
from app.learn.framework.recipe import semi_supervised, supervised


class SvmParams(HingeParams, KernelParams):
    pass


class LapSvmParams(GraphParams, SvmParams):
    pass


class UcSvmParams(LatentGraphParams, SvmParams):
    pass


MCSVM = Algorithm(
    name="mcsvm",
    summary="Multi-class support vector machine, with one problem for all classes.",
    tasks=("classification",),
    params=SvmParams,
    candidates=partial(supervised, loss=multiclass_hinge),
    memory=memory,
    supervised=True,
)

LAPSVM = Algorithm(
    name="lapsvm",
    summary="Laplacian SVM: one class against the rest, smooth on a neighbour graph.",
    tasks=("classification",),
    params=LapSvmParams,
    candidates=partial(semi_supervised, penalty=graph_penalty, loss=binary_hinge),
    memory=memory,
)

MCLAPSVM = Algorithm(
    name="mclapsvm",
    summary="Multi-class Laplacian SVM: scores kept smooth on a neighbour graph.",
    tasks=("classification",),
    params=LapSvmParams,
    candidates=partial(semi_supervised, penalty=graph_penalty, loss=multiclass_hinge),
    memory=memory,
)

MCUCSVM = Algorithm(
    name="mcucsvm",
    summary="Multi-class unlabeled-constrained SVM: scores stay near latent labels that are "
    "smooth on a neighbour graph.",
    tasks=("classification",),
    params=UcSvmParams,
    candidates=partial(semi_supervised, penalty=latent_penalty, loss=multiclass_hinge),
    memory=memory,
)
