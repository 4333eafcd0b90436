"""What each process has imported decides how soon it starts and how soon a fit does."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

from app.jobs.engine import migrate
from tests.store.record_formats import cases
from tests.support.jobs import Caller

FIT_ALL = """
import sys
import app.jobs.child as child

store = child.Store(sys.argv[1])
store.ping()
before = set(sys.modules)
for job_id in store.jobs.unfinished():
    child.run_attempt(store, store.jobs.start(job_id), 8 << 30, lambda *_: None)
print(*(name for name in set(sys.modules) - before if not name.startswith("encodings.")))
"""


def output_of(code, *arguments):
    command, root = [sys.executable, "-c", code, *arguments], Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout.split()


def test_no_fit_waits_for_an_import(tmp_path):
    url = f"sqlite:///{tmp_path}/semifit.db"
    with closing(Caller(url)) as caller:
        migrate(caller.store)
        for _, body, _ in cases():
            caller.submit(body)
        assert output_of(FIT_ALL, url) == []
        assert not caller.store.jobs.unfinished()


def test_the_worker_itself_loads_no_numerical_library():
    assert b"numpy" not in output_of("import sys, app.commands; print(*sys.modules)")
