"""Stored models: listing, deleting, aliases, evaluation, export and import."""

from dataclasses import asdict
from typing import Annotated, Any, TypeAlias

from fastapi import Path, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from app.api import examples
from app.api.answers import class_names
from app.api.bodies import Body, receive_bytes, receive_fields
from app.api.fields import read_fields
from app.api.openapi import BINARY, as_form, as_json, json_or_form, request_body
from app.api.payloads import Payload, read_chunks
from app.api.problems import invalid_fields
from app.api.resources import Resources
from app.api.routes.parameters import Cursor, Limit, Reference, resource_router
from app.api.schemas.fit import LabeledFields
from app.api.schemas.models import Alias, AliasTarget, Evaluation, ImportFields, Model, ModelPage
from app.api.service import CurrentService
from app.errors import InvalidData, InvalidRequest, TooLarge
from app.learn.validation.metrics import evaluate
from app.store import ModelRecord, predictor
from app.store.data import open_data
from app.tables import File

router = resource_router("Models")
Name: TypeAlias = Annotated[str, Path(examples=["fruit"])]
AliasName: TypeAlias = Annotated[str, Path(examples=["default"])]


@router.get("/models", response_model=ModelPage, response_model_exclude_unset=True)
def list_models(
    service: CurrentService, name: str | None = None, limit: Limit = 50, cursor: Cursor = None
) -> dict[str, Any]:
    """A page of models, newest first. `name` keeps only that name's versions."""
    page = service.store.models.page(name, limit, cursor)
    service.catch_up()
    return {"items": [_shown(record) for record in page.items], "next_cursor": page.next_cursor}


@router.get("/models/{model}", response_model=Model, response_model_exclude_unset=True)
def get_model(model: Reference, service: CurrentService) -> dict[str, Any]:
    """One model, with its metrics and how each column was read."""
    record = service.store.models.get(model)
    service.catch_up()
    return _shown(record)


@router.delete("/models/{model}", status_code=204)
def delete_model(
    model: Annotated[str, Path(description="An id or `NAME@3`.")], service: CurrentService
) -> None:
    """Delete a model, with any data that nothing else uses. A 409 while an alias points there."""
    service.store.models.delete(model)
    service.catch_up()


@router.put(
    "/models/{name}/aliases/{alias}",
    openapi_extra=request_body(as_json(AliasTarget, examples.ALIAS)),
)
async def set_alias(
    name: Name, alias: AliasName, request: Request, service: CurrentService
) -> Alias:
    """Point an alias at a version. The alias `default` is what the bare name means."""
    async with service.body() as body:
        await receive_bytes(request, body, service.settings, "max_json_bytes")
        if not body.in_memory:
            raise TooLarge('The body is too large. Send only a version, as in {"version": 3}.')
        version = read_fields(body, AliasTarget, service).version
    model_id = await run_in_threadpool(service.store.models.set_alias, name, alias, version)
    await run_in_threadpool(service.catch_up)
    return Alias(name=name, alias=alias, version=version, model_id=model_id)


@router.delete("/models/{name}/aliases/{alias}", status_code=204)
def delete_alias(name: Name, alias: AliasName, service: CurrentService) -> None:
    """Remove an alias."""
    service.store.models.remove_alias(name, alias)
    service.catch_up()


@router.post(
    "/models/{model}/evaluate",
    response_model=Evaluation,
    openapi_extra=json_or_form(LabeledFields, examples.EVALUATE),
)
async def evaluate_model(model: Reference, request: Request, service: CurrentService) -> Response:
    """Metrics on labeled rows. They are kept in the model's `evaluations`."""
    async with service.body() as body:
        await receive_fields(request, body, service.settings)
        return (await service.uploads.run(_evaluate, body, model)).response()


@router.get(
    "/models/{model}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {"schema": BINARY}}}},
)
def export_model(model: Reference, service: CurrentService) -> Response:
    """A model as one file, without the rows that it was fitted on."""
    record = service.store.models.get(model)
    stem = f"{record.name}-{record.version}" if record.name else record.id
    return StreamingResponse(
        read_chunks(predictor.export_model(service.store, record)),
        media_type="application/zip",
        headers={"Content-Disposition": f'attachment; filename="{stem}.semifit.zip"'},
    )


@router.post(
    "/models/import",
    status_code=201,
    response_model=Model,
    response_model_exclude_unset=True,
    openapi_extra=request_body(as_form(ImportFields)),
)
async def import_model(
    request: Request, response: Response, service: CurrentService
) -> dict[str, Any]:
    """Store an exported model, after checking it."""
    async with service.body() as body:
        await receive_fields(request, body, service.settings)
        record = await service.uploads.run(_import, body)
    await run_in_threadpool(service.catch_up)
    response.headers["Location"] = f"/models/{record.id}"
    return _shown(record)


def _shown(record: ModelRecord) -> dict[str, Any]:
    own = ("id", "name", "version", "aliases", "has_data", "created_at", "evaluations")
    return record.description | {field: getattr(record, field) for field in own}


def _evaluate(resources: Resources, body: Body, reference: str) -> Payload:
    fields = read_fields(body, LabeledFields, resources)
    record = resources.store.models.get(reference)
    model = resources.cache.get(record.id).predictor
    encoded, y = model.encoder.encode_labeled(
        fields.labeled, fields.labels, model.classes, resources.limits
    )
    warnings = list(encoded.warnings)
    if record.has_data:
        data = open_data(resources.store, record)
        warnings += data.table.overlap(data.dataset, encoded.table)
    result = {
        "rows": len(y),
        "metrics": evaluate(model.model.predict(encoded.X), y, class_names(model.classes)),
        "warnings": [asdict(warning) for warning in warnings],
    }
    stored = resources.store.models.add_evaluation(record.id, result)
    return Payload.of(Evaluation.model_validate(stored))


def _import(resources: Resources, body: Body) -> ModelRecord:
    fields = read_fields(body, ImportFields, resources)
    if not isinstance(fields.file, File):
        raise InvalidRequest("`file` must be an exported model, sent in a multipart form.")
    description = predictor.check_export(fields.file.path)
    blank = {"id": "", "name": None, "version": None, "has_data": False, "created_at": 0}
    try:
        Model.model_validate(description | blank | {"aliases": [], "evaluations": []})
    except ValidationError as error:
        faults = invalid_fields(error.errors())
        raise InvalidData(f"{fields.file.name} is a damaged export. {faults}") from None
    return predictor.import_model(resources.store, fields.file.path, description, fields.name)
