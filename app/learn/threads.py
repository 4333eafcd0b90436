"""Running independent jobs on threads. numpy and the compiled loops release the interpreter."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import scipy.linalg  # noqa: F401 (loads the BLAS of numpy and of scipy, for the controller to find)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

_MOST_AT_ONCE = 4  # each job holds memory of its own
_BLAS = ThreadpoolController().select(user_api="blas")


def side_by_side(
    jobs: Sequence[Callable[[], T]], progress: Callable[[float], None] = lambda done: None
) -> list[T]:
    """The jobs share the threads that BLAS is allowed, which on small matrices it uses poorly."""
    cores = max((library.num_threads for library in _BLAS.lib_controllers), default=1)
    workers = max(min(cores, len(jobs), _MOST_AT_ONCE), 1)
    results = []
    progress(0)
    with _BLAS.limit(limits=cores // workers), ThreadPoolExecutor(workers) as pool:
        for future in [pool.submit(job) for job in jobs]:
            results.append(future.result())
            progress(len(results) / len(jobs))
    return results
