import numpy as np
import pytest
from semifit_client import Client

from tests.support.processes import Service


@pytest.fixture(scope="session")
def client(service):
    with Client(service.url) as client:
        yield client


@pytest.fixture(scope="session")
def rows():
    """Two far-apart clusters: `x` is near 0 in class 3 and near 10 in class 7. Few have labels."""
    rng = np.random.default_rng(0)
    return [
        {
            "x": 10 * (i % 2) + rng.normal(),
            "z": 10 * (i % 2) + rng.normal(),
            "label": (3, 7)[i % 2] if i < 12 else None,
        }
        for i in range(80)
    ]


@pytest.fixture(scope="session")
def idle_service(tmp_path_factory):
    """A service with no worker, where jobs stay queued. Its key is `sesame`."""
    folder = tmp_path_factory.mktemp("idle")
    with Service(f"sqlite:///{folder}/semifit.db", folder, worker=False, api_keys="sesame") as idle:
        yield idle
