"""The one table of algorithms. It feeds validation, `GET /algorithms` and the fit itself."""

from typing import Any

from app.learn.algorithms import elm, ho_kashyap, rls, selm, svm, tsvm
from app.learn.auto.recipe import AUTO
from app.learn.candidates import Algorithm

_ALL: list[Algorithm[Any]] = [
    AUTO,
    elm.MR_ELM,
    svm.MCLAPSVM,
    svm.MCUCSVM,
    elm.ELM,
    rls.RLS,
    rls.LAPRLS,
    svm.MCSVM,
    svm.LAPSVM,
    ho_kashyap.MHKS,
    ho_kashyap.MATMHKS,
    ho_kashyap.MULTIV_MHKS,
    ho_kashyap.RMULTIV_MHKS,
    selm.SELM,
    rls.S_RLSC,
    tsvm.TSVM,
]

ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALL}
