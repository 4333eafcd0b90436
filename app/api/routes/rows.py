"""What a model says about the rows that it was fitted on."""

from collections.abc import Iterator
from typing import Annotated, Any, TypeAlias

import numpy as np
from fastapi import Query, Request, Response
from numpy.typing import NDArray

from app.api.answers import BLOCK_VALUES, CSV, as_csv, csv_headers, dumps, labels_of, wants_csv
from app.api.bodies import Body
from app.api.cache import Served
from app.api.openapi import OR_CSV
from app.api.payloads import Payload, batch_response, spool
from app.api.resources import Resources
from app.api.routes.parameters import Reference, resource_router
from app.api.schemas.models import Map, Residuals, Suggestions, Suspects
from app.api.schemas.predict import UnlabeledPage
from app.api.service import CurrentService
from app.errors import Conflict
from app.learn.insight.findings import Findings
from app.store.data import StoredData, load_findings, open_data

router = resource_router("A model's rows")
Count: TypeAlias = Annotated[int, Query(ge=1, le=1000, description="The most rows to return.")]


@router.get("/models/{model}/unlabeled", response_model=UnlabeledPage, responses=OR_CSV)
async def predict_unlabeled(
    model: Reference,
    request: Request,
    service: CurrentService,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    cursor: Annotated[int, Query(ge=0, lt=1 << 40, description="A page's `next_cursor`.")] = 0,
) -> Response:
    """Predictions for the fit's unlabeled rows: a page, or all with `Accept: text/csv`."""
    async with service.body() as body:
        if wants_csv(request.headers.get("accept", "")):
            return await batch_response(service, _unlabeled_table, body, model)
        return await batch_response(service, _unlabeled_page, body, model, limit, cursor)


@router.get("/models/{model}/suggestions", response_model=Suggestions)
async def get_suggestions(model: Reference, service: CurrentService, n: Count = 10) -> Response:
    """The unlabeled rows most worth labeling next. Send their labels to `/fit` as `new_labels`."""
    return (await service.batches.run(_suggestions, model, n)).response()


@router.get("/models/{model}/suspects", response_model=Suspects)
async def get_suspects(model: Reference, service: CurrentService, n: Count = 50) -> Response:
    """Labeled rows whose label is probably wrong."""
    return (await service.batches.run(_suspects, model, n)).response()


@router.get("/models/{model}/map", response_model=Map)
async def get_map(model: Reference, service: CurrentService) -> Response:
    """A sample of the labeled and unlabeled rows in two dimensions, for a plot."""
    return (await service.batches.run(_map, model)).response()


@router.get("/models/{model}/residuals", response_model=Residuals)
async def get_residuals(model: Reference, service: CurrentService) -> Response:
    """A regression model's labels, and its predictions for them when they were held out."""
    return (await service.batches.run(_residuals, model)).response()


def _unlabeled_page(
    resources: Resources, body: Body, reference: str, limit: int, start: int
) -> Payload:
    served, data, rows = _unlabeled(resources, reference)
    predictor, table = served.predictor, data.table.take(rows[start : start + limit])
    answer = predictor.model.predict(predictor.encoder.matrix(table))
    absent = [None] * table.n_rows
    columns = {
        "id": table.row_ids(),
        "prediction": labels_of(predictor.classes, answer.predictions.tolist()),
        "probabilities": absent if answer.probabilities is None else answer.probabilities.tolist(),
        "interval": absent if answer.intervals is None else answer.intervals.tolist(),
        "unfamiliar": answer.unfamiliar.tolist(),
    }
    page = {
        "model_id": served.id,
        "classes": predictor.classes or None,
        "items": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        "next_cursor": str(start + limit) if start + limit < len(rows) else None,
    }
    return Payload(spool([dumps(page)], body))


def _unlabeled_table(resources: Resources, body: Body, reference: str) -> Payload:
    served, data, rows = _unlabeled(resources, reference)
    step = max(16 * BLOCK_VALUES * data.dataset.n_rows // max(data.dataset.stored_values, 1), 1)

    def batches() -> Iterator[tuple[Any, list[str]]]:
        for start in range(0, max(len(rows), 1), step):
            table = data.table.take(rows[start : start + step])
            yield served.predictor.encoder.matrix(table), table.row_ids()

    return Payload(spool(as_csv(served.predictor, batches()), body), CSV, csv_headers(served.id))


def _unlabeled(resources: Resources, reference: str) -> tuple[Served, StoredData, NDArray[Any]]:
    record = resources.store.models.get(reference)
    data = open_data(resources.store, record)
    rows = np.delete(np.arange(data.dataset.n_rows), data.dataset.labels.rows)
    return resources.cache.get(record.id), data, rows


def _suggestions(resources: Resources, reference: str, count: int) -> Payload:
    findings, data = _findings(resources, reference)
    items = _items(data, findings.suggestions(count), "predicted")
    return Payload.of(Suggestions.model_validate({"items": items}))


def _suspects(resources: Resources, reference: str, count: int) -> Payload:
    findings, data = _findings(resources, reference)
    items = _items(data, findings.suspects(count), "label", "predicted")
    return Payload.of(Suspects.model_validate({"items": items}))


def _map(resources: Resources, reference: str) -> Payload:
    findings, data = _findings(resources, reference)
    points = findings.points()
    rows = [point.row for point in points]
    # Without an id column the ids are the positions, and no row need be read.
    ids = data.table.take(rows).row_ids() if data.dataset.schema.id_column else map(str, rows)
    labels = labels_of(data.dataset.labels.classes, [point.value for point in points])
    items = [
        vars(point) | {"id": id_, "label": label}
        for point, id_, label in zip(points, ids, labels, strict=True)
    ]
    return Payload.of(Map.model_validate({"items": items}))


def _residuals(resources: Resources, reference: str) -> Payload:
    findings, data = _findings(resources, reference)
    if data.dataset.labels.classes:
        raise Conflict("This model is a classifier. Its `metrics` have a confusion matrix instead.")
    actual, predicted = findings.residuals()
    return Payload.of(Residuals(actual=actual.tolist(), predicted=predicted.tolist()))


def _findings(resources: Resources, reference: str) -> tuple[Findings, StoredData]:
    record = resources.store.models.get(reference)
    return load_findings(resources.store, record), open_data(resources.store, record)


def _items(data: StoredData, found: list[Any], *label_fields: str) -> list[dict[str, Any]]:
    """Each finding with its row's id and values, and with labels in place of class numbers."""
    table = data.table.take([finding.row for finding in found])
    items = []
    for finding, id_, values in zip(found, table.row_ids(), table.records(), strict=True):
        labels = labels_of(data.dataset.labels.classes, [vars(finding)[f] for f in label_fields])
        named = dict(zip(label_fields, labels, strict=True))
        items.append(vars(finding) | named | {"id": id_, "values": values})
    return items
