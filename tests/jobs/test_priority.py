import os
import subprocess
import sys

import pytest

WAIT_FOR_ROOM = """
import os, time
from app.jobs.priority import step_back

cores, deadline = os.sched_getaffinity(0), time.monotonic() + 30
step_back(19)
while os.sched_getaffinity(0) == cores and time.monotonic() < deadline:
    time.sleep(0.05)
print(len(cores - os.sched_getaffinity(0)), os.nice(0))
"""


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2 or os.nice(0) > 0,
    reason="needs Linux, two cores and normal priority",
)
def test_heavy_work_leaves_a_core_to_other_work():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            output = subprocess.check_output([sys.executable, "-c", WAIT_FOR_ROOM], text=True)
        finally:
            other.kill()
    assert output.split() == ["1", "19"]
