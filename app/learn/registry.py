"""The one table of algorithms. It feeds validation, `GET /algorithms` and the fit itself."""

from typing import Any

from app.learn.algorithms import elm, rls, svm
from app.learn.candidates import Algorithm

_ALL: list[Algorithm[Any]] = [
    elm.MR_ELM,
    svm.MCLAPSVM,
    svm.MCUCSVM,
    elm.ELM,
    rls.RLS,
    rls.LAPRLS,
    svm.MCSVM,
    svm.LAPSVM,
    rls.S_RLSC,
]

ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALL}
