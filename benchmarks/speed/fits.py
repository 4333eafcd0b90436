"""How long a fit takes, from the first byte sent to the answer."""

import statistics
import time
from functools import cache

import numpy as np
from sklearn.decomposition import PCA
from sklearn.semi_supervised import LabelSpreading

from benchmarks.service import Service
from benchmarks.speed.inputs import curved_clusters, mnist, split_files
from benchmarks.speed.report import figure, timed
from benchmarks.speed.scale import described, measured_fit

LABELS = 100


def auto(run):
    """`auto` on mnist with 100 labels, beside GraphLearning (errors on the unlabeled rows)"""
    seconds, memory, error = _fit_mnist(run, "auto")
    yield from described("`auto`", seconds, memory, error)
    for peer, components in (("GraphLearning", None), ("GraphLearning on 64 components", 64)):
        peer_seconds, peer_error = _graph_learning(run, components)
        yield figure(f"{peer}: time", peer_seconds, "s")
        yield figure(f"{peer}: error", peer_error, "%")
        speed, share = (None, None) if components else (4, 0.65)
        yield figure(f"{peer}: its time ÷ ours", peer_seconds / seconds, "×", at_least=speed)
        yield figure(f"{peer}: our error ÷ its", error / peer_error, "×", at_most=share)


def spreading(run):
    """`auto` on mnist with 100 labels, beside scikit-learn's LabelSpreading"""
    X, y = mnist(run)
    seconds, _, error = _fit_mnist(run, "auto")
    rows = X / 255
    model = LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.9, max_iter=100)
    peer_seconds, _ = timed(model.fit, rows, np.where(np.arange(len(y)) < LABELS, y, -1))
    peer_error = 100 * np.mean(model.transduction_[LABELS:] != y[LABELS:])
    yield figure("LabelSpreading: time", peer_seconds, "s")
    yield figure("LabelSpreading: error", peer_error, "%")
    yield figure("Its time ÷ ours", peer_seconds / seconds, "×")
    yield figure("Our error ÷ its", error / peer_error, "×")


def methods(run):
    """The papers' three methods on mnist with 100 labels, with and without their graph"""
    peer_seconds, _ = _graph_learning(run, None)
    yield figure("GraphLearning: time", peer_seconds, "s")
    for algorithm in ("mr-elm", "mclapsvm", "mcucsvm"):
        seconds, memory, error = _fit_mnist(run, algorithm)
        gain = _fit_mnist(run, algorithm, graph_weight=0)[2] - error
        name = f"`{algorithm}`"
        yield from described(name, seconds, memory, error, most_memory=3)
        yield figure(
            f"{name}: GraphLearning's time ÷ ours", peer_seconds / seconds, "×", at_least=1
        )
        yield figure(f"{name}: error that the graph saves", gain, "points", at_least=2)


def refit(run):
    """Suggestions on mnist, and a refit with 20 of them labeled"""
    X, y = mnist(run)
    files = split_files(run, X, y, LABELS)
    with Service() as service:
        job = service.submit(**files)
        first, job = timed(_finished, service, job)
        model = service.model_of(job)
        asking, suggestions = timed(service.get, f"/models/{model['id']}/suggestions", n=20)
        labels = {item["id"]: int(y[int(item["id"])]) for item in suggestions["items"]}
        # At once, while the first fit is still storing what a refit reuses; then after a pause.
        hasty, _ = timed(service.fit, base=model["id"], new_labels=labels)
        second = statistics.median(_refit_later(service, model, y, n) for n in (1, 2, 3))
    yield figure("First fit, upload aside", first, "s")
    yield figure("Refit at once", hasty, "s")
    yield figure("First fit ÷ refit at once", first / hasty, "×", at_least=3)
    yield figure("Refit two seconds later", second, "s")
    yield figure("First fit ÷ that refit", first / second, "×", at_least=3)
    yield figure("Suggestions", asking, "s", at_most=1)


def flops(run):
    """MR-ELM's stages on mnist's pixels, beside their arithmetic at the matrix-multiply rate"""
    X, y = mnist(run)
    with Service() as service:
        files = split_files(run, X, y, LABELS)
        model = service.fit(algorithm="mr-elm", params={"project": False}, **files)
    square = np.random.default_rng(0).random((2000, 2000), np.float32)
    rate = 2 * len(square) ** 3 / min(timed(np.dot, square, square.copy())[0] for _ in range(5))
    n, m, k = (model["params"][name] for name in ("sample_rows", "nodes", "neighbors"))
    operations = {
        "features": 2 * n * X.shape[1] * m,
        # One triangle of HᵀLH, LH with about 1.5k entries in a row of L, and the eigenvectors.
        "solve": n * m**2 + 3 * k * n * m + 14 / 3 * m**3,
    }
    yield figure("Matrix multiply, float32", rate / 1e9, "GFLOP/s")
    for stage, count in operations.items():
        seconds = model["timings"][stage]
        yield figure(f"Stage `{stage}`, {n:,} rows × {m:,} nodes", seconds, "s")
        yield figure(f"Stage `{stage}` ÷ its arithmetic", seconds * rate / count, "×")
    ratio = sum(model["timings"][stage] for stage in operations) * rate / sum(operations.values())
    yield figure("Both stages ÷ their arithmetic", ratio, "×", at_most=2)


def small(run):
    """A fit of 500 rows with `Prefer: wait` (median of 9), a restart, and an idle service"""
    X, y = curved_clusters(500, 16)

    def fit(service):
        seconds, job = timed(service.submit, X[:50], y[:50], X[50:], wait=60)
        return seconds, sum(service.model_of(job)["timings"].values())

    with Service() as service:
        fits = [fit(service) for _ in range(10)][1:]
        service.stop()
        service.start()
        first, _ = fit(service)
        time.sleep(2)
        span = run.size(20, 2)
        before = _cpu_seconds(service)
        time.sleep(span)
        idle = (_cpu_seconds(service) - before) / span
    usual = statistics.median(seconds for seconds, _ in fits)
    overhead = statistics.median(seconds - solver for seconds, solver in fits)
    yield figure("Through HTTP", 1000 * usual, "ms")
    yield figure("Beyond the solver's own time", 1000 * overhead, "ms", at_most=150)
    yield figure("Extra for the first fit after a restart", first - usual, "s", at_most=1)
    yield figure("Idle: share of a core", 100 * idle, "%", at_most=3)


@cache
def _fit_mnist(run, algorithm, **params):
    X, y = mnist(run)
    files = split_files(run, X, y, LABELS)
    unlabeled = (files["unlabeled"], y[LABELS:])
    return measured_fit(unlabeled, algorithm=algorithm, params=params, **files)


@cache
def _graph_learning(run, components):
    """(seconds, % error) of its graph and Poisson learning, in this process."""
    import graphlearning  # only `make bench-setup` installs it

    X, y = mnist(run)
    rows = X / 255
    start = time.perf_counter()
    if components:
        rows = PCA(components, random_state=0).fit_transform(rows)
    model = graphlearning.ssl.poisson(graphlearning.weightmatrix.knn(rows, 10))
    predictions = model.fit_predict(np.arange(LABELS), y[:LABELS])
    return time.perf_counter() - start, 100 * np.mean(predictions[LABELS:] != y[LABELS:])


def _refit_later(service, model, y, batch):
    items = service.get(f"/models/{model['id']}/suggestions", n=20 * (batch + 1))["items"]
    labels = {item["id"]: int(y[int(item["id"])]) for item in items[-20:]}
    time.sleep(2)
    return timed(service.fit, base=model["id"], new_labels=labels)[0]


def _finished(service, job):
    return service.http.get(f"/jobs/{job['id']}", headers={"Prefer": "wait=3600"}).json()


def _cpu_seconds(service):
    return sum(sum(process.cpu_times()[:2]) for process in service.processes())
