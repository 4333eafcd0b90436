import argparse
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.databases import PrivatePostgres

KINDS = ["sqlite", "postgres"]
WAIT = {"Prefer": "wait=110"}


def parser_for(description, databases=KINDS):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--database", nargs="+", choices=KINDS, default=databases)
    return parser


@contextmanager
def workplace(kind):
    """A new database's URL, a folder, and the Postgres server if there is one."""
    with tempfile.TemporaryDirectory(prefix="semifit-reliability-") as folder:
        if kind == "sqlite":
            yield f"sqlite:///{folder}/semifit.db", Path(folder), None
        else:
            with PrivatePostgres() as postgres:
                yield postgres.url, Path(folder), postgres


def fit(service, body):
    job = service.http.post("/fit", json=body, headers=WAIT).raise_for_status().json()
    assert job["status"] == "succeeded", job
    return job


def print_table(columns):
    """`columns` maps each heading to its figures by name."""
    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    print(f"| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name in names:
        print(f"| {name} | {' | '.join(str(c.get(name, '')) for c in columns.values())} |")
