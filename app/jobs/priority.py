"""Keeping heavy work out of the way of predictions."""

import os
import sys
import threading
import time
from contextlib import suppress

import psutil

_LOOK_EVERY = 0.1  # seconds
_BUSY_SHARE = 0.15  # of a core
_BUSY_LOOKS = 3  # in a row, so that a single upload or request changes nothing


def step_back(nice: int) -> None:
    """Lower this process's priority, and keep it off one core while other work is running.

    Priority alone is not enough: with every core taken, Linux can make a prediction wait for
    the next clock tick, which is several times as long as the prediction itself.
    """
    os.nice(nice)
    if nice and sys.platform == "linux" and len(cores := os.sched_getaffinity(0)) > 1:
        threading.Thread(target=_make_room, args=(cores,), daemon=True).start()


def _make_room(cores: set[int]) -> None:
    # Linux counts niced time apart from `user`, so this sees only work of normal priority.
    used, busy_looks, allowed = psutil.cpu_times().user, 0, cores
    while True:
        time.sleep(_LOOK_EVERY)
        before, used = used, psutil.cpu_times().user
        busy_looks = busy_looks + 1 if used - before > _BUSY_SHARE * _LOOK_EVERY else 0
        wanted = cores - {min(cores)} if busy_looks >= _BUSY_LOOKS else cores
        if wanted != allowed:
            allowed = wanted
            for thread in psutil.Process().threads():
                with suppress(OSError):  # it has just ended
                    os.sched_setaffinity(thread.id, allowed)
