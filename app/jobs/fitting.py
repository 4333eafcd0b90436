"""One attempt at a job: stored rows → matrix → solver → stored model."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from app.jobs.requests import check_fit, class_options
from app.learn.fitting import Fit, fit
from app.learn.problem import Problem, Progress
from app.store import Store
from app.store.data import Reusable, open_contents, write_object
from app.store.database import outlast_outage
from app.store.jobs import Attempt
from app.store.models import NewModel
from app.store.predictor import write_predictor
from app.tables import Dataset, Encoder


def run_attempt(
    store: Store, attempt: Attempt, memory_limit: int, progress: Progress
) -> Callable[[], None]:
    """Fit and publish the model. Returns what is left to do, which nobody needs to wait for."""
    options, started = attempt.order.options, time.perf_counter()
    data = outlast_outage(lambda: open_contents(store, attempt.order.data))
    dataset, labels = data.dataset, data.dataset.labels
    check_fit(options, dataset, memory_limit)
    table = outlast_outage(data.table.load)
    key = hashlib.sha256(repr((dataset.schema, options["seed"])).encode()).hexdigest()
    reusable = outlast_outage(lambda: Reusable(store, attempt.order.data, key))
    parts = outlast_outage(reusable.load)
    loaded = time.perf_counter()

    progress("encode", 0)
    encoder = Encoder.fit(dataset.schema, table)
    problem = Problem(
        X=encoder.matrix(table),
        labeled=labels.rows,
        y=labels.y,
        classes=labels.names,
        measured=encoder.measured,
        image_shape=dataset.schema.image_shape,
        first_labels=labels.first,
        seed=options["seed"],
        memory_limit=memory_limit,
        progress=progress,
        reusable=parts,
        **class_options(options, labels),
    )
    del table, data
    timings = {"load": loaded - started, "encode": time.perf_counter() - loaded}

    result = fit(problem, options["algorithm"], options["params"])
    progress("store", 0.99)
    result = replace(result, timings=timings | result.timings)
    outlast_outage(lambda: _publish(store, attempt, dataset, encoder, result))
    return partial(reusable.save_new, parts)


def _publish(
    store: Store, attempt: Attempt, dataset: Dataset, encoder: Encoder, result: Fit
) -> None:
    order = attempt.order
    description = dataset.report() | {
        "algorithm": order.options["algorithm"],
        "base": order.base,
        "params": result.params,
        "metrics": result.metrics,
        "timings": {stage: round(seconds, 4) for stage, seconds in result.timings.items()},
        "warnings": [asdict(notice) for notice in (*dataset.warnings, *result.warnings)],
    }
    with store.blobs.staging() as put:
        contents = replace(
            order.data,
            predictor=put(partial(write_predictor, description, encoder, result.model)),
            findings=put(partial(write_object, result.findings)),
        )
        store.jobs.succeed(attempt, NewModel(order.name, contents, order.options, description))
