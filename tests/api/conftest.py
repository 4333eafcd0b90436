import pytest

from tests.api.support import fit, flowers, fruit_rows, prices, unlabeled_fruit


@pytest.fixture(scope="session")
def http(service):
    return service.http


@pytest.fixture(scope="session")
def each_http(each_service):
    return each_service.http


@pytest.fixture(scope="session")
def table_model(http):
    """Mixed columns, text labels and an id column."""
    return fit(http, labeled=fruit_rows(12), unlabeled=unlabeled_fruit(60), id_column="id")


@pytest.fixture(scope="session")
def array_model(http):
    """Four numbers to a row, and the labels 10, 20 and 30."""
    X, y = flowers(90)
    return fit(http, labeled=X[:15].tolist(), labels=y[:15].tolist(), unlabeled=X[15:].tolist())


@pytest.fixture(scope="session")
def regression_model(http):
    return fit(http, labeled=prices(80, labeled=40), target="price")
