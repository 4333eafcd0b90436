"""Predictions. A few JSON rows are answered on the event loop, and all else in a helper."""

import asyncio

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api import examples
from app.api.answers import CSV, as_csv, as_json, csv_headers, document, dumps, wants_csv
from app.api.bodies import Body, header, receive_fields
from app.api.fields import read_fields
from app.api.openapi import OR_CSV, json_or_form
from app.api.payloads import JSON, Payload, batch_response, spool
from app.api.resources import Resources
from app.api.routes.parameters import resource_router
from app.api.schemas.predict import PredictFields, Predictions
from app.api.service import current_service
from app.tables import Rows

FEW_ROWS = 32  # cost about as much to predict as to hand to a helper

router = resource_router("Predicting")


@router.post(
    "/predict",
    response_model=Predictions,
    responses=OR_CSV,
    openapi_extra=json_or_form(PredictFields, examples.PREDICT),
)
async def predict(request: Request) -> Response:
    """Predict for JSON rows or a file. `Accept: text/csv` returns a table."""
    service = await current_service(request)
    csv = wants_csv(header(request, b"accept"))
    async with service.body() as body:
        await receive_fields(request, body, service.settings)
        if body.in_memory and not csv:
            fields = read_fields(body, PredictFields, service)
            if isinstance(fields.rows, Rows) and len(fields.rows.rows) <= FEW_ROWS:
                served = await service.served(fields.model)
                encoded = served.predictor.encoder.encode(fields.rows, service.limits)
                # Yielding makes concurrent requests take each step one after another, while
                # its code and arrays are in the processor's cache.
                await asyncio.sleep(0)
                prediction = served.predictor.model.predict(encoded.X)
                await asyncio.sleep(0)
                return Response(dumps(document(served, encoded, prediction)), media_type=JSON)
        return await batch_response(service, _predict_batch, body, csv)


def _predict_batch(resources: Resources, body: Body, csv: bool) -> Payload:
    fields = read_fields(body, PredictFields, resources)
    served = resources.cache.get(fields.model)
    encoded = served.predictor.encoder.encode(fields.rows, resources.limits)
    if csv:
        table = as_csv(served.predictor, [(encoded.X, encoded.ids)])
        return Payload(spool(table, body), CSV, csv_headers(served.id, encoded.warnings))
    return Payload(spool(as_json(served, encoded), body))


class PredictShortcut:
    """Takes POST /predict past FastAPI's routing, which costs as much as a prediction."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope.get("path") == "/predict"
            and scope.get("method") == "POST"
            and not scope["query_string"]
        ):
            scope["route"] = router.routes[0]
            await (await predict(Request(scope, receive)))(scope, receive, send)
        else:
            await self.app(scope, receive, send)
