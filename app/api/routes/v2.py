"""The Open Inference Protocol's REST calls, with Triton's extension for binary tensors."""

from importlib.metadata import version as installed_version
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Header, Path, Request, Response

from app.api import examples, inference
from app.api.bodies import Body, receive_bytes
from app.api.openapi import BINARY, INFERENCE_ERRORS, as_json, request_body
from app.api.payloads import Payload, batch_response
from app.api.resources import Resources
from app.api.routes.parameters import Reference
from app.api.routes.predict import FEW_ROWS
from app.api.schemas.inference import (
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    ModelReady,
    ServerLive,
    ServerMetadata,
    ServerReady,
)
from app.api.service import CurrentService

router = APIRouter(tags=["Open Inference Protocol"], responses=INFERENCE_ERRORS)
Version: TypeAlias = Annotated[str, Path(description="A number or an alias.", examples=["1"])]
JsonLength: TypeAlias = Annotated[
    int | None,
    Header(alias=inference.JSON_LENGTH, ge=0, description="If binary tensors follow the JSON."),
]
WITH_BINARY = {"application/octet-stream": {"schema": BINARY}}
INFER: dict[str, Any] = {
    "response_model": InferenceResponse,
    "responses": {200: {"content": WITH_BINARY}},
    "openapi_extra": request_body(as_json(InferenceRequest, examples.INFER), WITH_BINARY),
}


@router.get("/v2")
async def v2_server_metadata() -> ServerMetadata:
    """The server's name, version and extensions."""
    version = installed_version("semifit")
    return ServerMetadata(name="semifit", version=version, extensions=["binary_tensor_data"])


@router.get("/v2/health/live")
async def v2_server_live() -> ServerLive:
    """As `/health`."""
    return ServerLive(live=True)


@router.get("/v2/health/ready")
def v2_server_ready(service: CurrentService) -> ServerReady:
    """As `/ready`."""
    service.store.ping()
    return ServerReady(live=True, ready=True)


@router.get("/v2/models/{model}")
def v2_model_metadata(model: Reference, service: CurrentService) -> ModelMetadata:
    """A model's versions, inputs and outputs."""
    served = service.cache.get(model)
    return ModelMetadata(
        name=served.name or served.id,
        versions=[str(v) for v in service.store.models.versions(served.name)]
        if served.name
        else [],
        platform="semifit",
        inputs=inference.describe_inputs(served.predictor),
        outputs=inference.describe_outputs(served.predictor),
    )


@router.get("/v2/models/{model}/versions/{version}")
def v2_version_metadata(
    model: Reference, version: Version, service: CurrentService
) -> ModelMetadata:
    """The same for one version."""
    return v2_model_metadata(f"{model}@{version}", service)


@router.get("/v2/models/{model}/ready")
async def v2_model_ready(model: Reference, service: CurrentService) -> ModelReady:
    """Load a model into memory; a 404 if there is none."""
    served = await service.served(model)
    return ModelReady(name=served.name or served.id, ready=True)


@router.get("/v2/models/{model}/versions/{version}/ready")
async def v2_version_ready(
    model: Reference, version: Version, service: CurrentService
) -> ModelReady:
    """The same for one version."""
    return await v2_model_ready(f"{model}@{version}", service)


@router.post("/v2/models/{model}/infer", **INFER)
async def v2_model_infer(
    model: Reference, request: Request, service: CurrentService, json_length: JsonLength = None
) -> Response:
    """Predict for one tensor of rows, or one tensor for each column."""
    async with service.body() as body:
        limit = "max_json_bytes" if json_length is None else "max_upload_bytes"
        await receive_bytes(request, body, service.settings, limit)
        if body.in_memory:
            message, inputs = inference.read_request(service, body, json_length)
            if all(len(array) <= FEW_ROWS for array in inputs.values()):
                served = await service.served(model)
                return inference.answer(service, body, served, message, inputs).response()
        return await batch_response(service, _infer_batch, body, model, json_length)


@router.post("/v2/models/{model}/versions/{version}/infer", **INFER)
async def v2_version_infer(
    model: Reference,
    version: Version,
    request: Request,
    service: CurrentService,
    json_length: JsonLength = None,
) -> Response:
    """The same for one version."""
    return await v2_model_infer(f"{model}@{version}", request, service, json_length)


def _infer_batch(
    resources: Resources, body: Body, reference: str, json_length: int | None
) -> Payload:
    served = resources.cache.get(reference)
    message, inputs = inference.read_request(resources, body, json_length)
    return inference.answer(resources, body, served, message, inputs)
