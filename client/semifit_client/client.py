"""One method for each call of the HTTP API."""

import math
import os
import sys
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeAlias, Unpack
from urllib.parse import quote

import httpx

from semifit_client import errors, results
from semifit_client.bodies import Data, request_body
from semifit_client.connection import Connection
from semifit_client.options import FitOptions
from semifit_client.results import Job, Label, Model, ModelSummary, Record, load
from semifit_client.terminal import ProgressBar

ModelRef: TypeAlias = str | ModelSummary
"""A model, its id, `NAME`, `NAME@3` or `NAME@ALIAS`."""
FilePath: TypeAlias = str | os.PathLike[str]

DEFAULT_URL = "http://127.0.0.1:8000"
# A job outlives the service's processes, so a wait sits out a restart of this many seconds.
RESTART_PATIENCE = 300.0
CSV = {"Accept": "text/csv"}


class Client:
    """A connection to a semifit service. Threads may share one.

    `url` and `api_key` default to `SEMIFIT_URL` and `SEMIFIT_API_KEY` in the environment.
    `timeout` bounds the silence within one request, and `retry_for` the retries, in seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 300,
        retry_for: float = 10,
    ) -> None:
        url = url or os.environ.get("SEMIFIT_URL") or DEFAULT_URL
        api_key = api_key or os.environ.get("SEMIFIT_API_KEY")
        self._connection = Connection(url, api_key, timeout, retry_for)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def inspect(
        self, labeled: Data = None, unlabeled: Data = None, **options: Unpack[FitOptions]
    ) -> results.Inspection:
        """How `fit` would read the data. Nothing is stored."""
        data = {"labeled": labeled, "unlabeled": unlabeled}
        return load(results.Inspection, self._post("/inspect", data, dict(options)).json())

    def fit(
        self,
        labeled: Data = None,
        unlabeled: Data = None,
        *,
        progress: bool | None = None,
        timeout: float = math.inf,
        idempotency_key: str | None = None,
        **options: Unpack[FitOptions],
    ) -> Model:
        """`submit`, then `wait`."""
        job = self.submit(labeled, unlabeled, idempotency_key=idempotency_key, **options)
        return self.wait(job, progress=progress, timeout=timeout)

    def submit(
        self,
        labeled: Data = None,
        unlabeled: Data = None,
        *,
        idempotency_key: str | None = None,
        **options: Unpack[FitOptions],
    ) -> Job:
        """Queues a fit. Retries share one idempotency key, so they never queue a second."""
        data = {"labeled": labeled, "unlabeled": unlabeled}
        headers = {"Idempotency-Key": idempotency_key or str(uuid.uuid4())}
        return load(Job, self._post("/fit", data, dict(options), headers=headers).json())

    def wait(
        self, job: str | Job, *, progress: bool | None = None, timeout: float = math.inf
    ) -> Model:
        """The job's model. `progress` draws a bar; by default, if stderr is a terminal."""
        deadline = time.monotonic() + timeout
        visible = sys.stderr.isatty() if progress is None else progress
        with ProgressBar(sys.stderr if visible else None) as bar:
            while True:
                left = max(deadline - time.monotonic(), 0)
                hold = math.ceil(min(left, 1 if visible else 20))
                job = self._get(
                    Job,
                    _path("jobs", job),
                    headers={"Prefer": f"wait={hold}"},
                    # The service is silent on purpose while it holds the answer.
                    timeout=hold + 30,
                    retry_for=min(left, RESTART_PATIENCE),
                )
                if job.ended:
                    break
                if time.monotonic() >= deadline:
                    raise errors.WaitTimeout(job)
                bar.show(job.progress.stage, job.progress.fraction)
        if job.model_id is None:
            raise errors.FitFailed(job) if job.status == "failed" else errors.FitCancelled(job)
        return self._get(Model, _path("models", job.model_id), retry_for=RESTART_PATIENCE)

    def job(self, job: str | Job) -> Job:
        return self._get(Job, _path("jobs", job))

    def jobs(self, status: results.JobStatus | None = None) -> Iterator[Job]:
        """Newest first. Pages are fetched as they are needed."""
        return self._items(Job, "/jobs", status=status)

    def cancel(self, job: str | Job) -> Job:
        return load(Job, self._connection.send("POST", _path("jobs", job, "cancel")).json())

    def predict(self, model: ModelRef, rows: Data) -> results.Predictions:
        answer = self._post("/predict", {"rows": rows}, {"model": model})
        return load(results.Predictions, answer.json())

    def predict_csv(self, model: ModelRef, rows: Data) -> str:
        return self._post("/predict", {"rows": rows}, {"model": model}, headers=CSV).text

    def model(self, model: ModelRef) -> Model:
        return self._get(Model, _path("models", model))

    def models(self, name: str | None = None) -> Iterator[ModelSummary]:
        """Newest first. Pages are fetched as they are needed."""
        return self._items(ModelSummary, "/models", name=name)

    def delete(self, model: ModelRef) -> None:
        """Deletes one version: a model, its id or `NAME@3`. It is no error if it is gone."""
        self._delete(_path("models", model))

    def set_alias(self, name: str, alias: str, version: int) -> results.Alias:
        path = _path("models", name, "aliases", alias)
        answer = self._connection.send("PUT", path, json={"version": version})
        return load(results.Alias, answer.json())

    def delete_alias(self, name: str, alias: str) -> None:
        self._delete(_path("models", name, "aliases", alias))

    def evaluate(
        self,
        model: ModelRef,
        labeled: Data,
        *,
        labels: Iterable[Label | None] | None = None,
        target: str | None = None,
        missing_labels: Sequence[Label] | None = None,
    ) -> results.Evaluation:
        """Metrics on labeled rows, which the model keeps in its `evaluations`."""
        fields = {"labels": labels, "target": target, "missing_labels": missing_labels}
        path = _path("models", model, "evaluate")
        answer = self._post(path, {"labeled": labeled}, fields, repeatable=False)
        return load(results.Evaluation, answer.json())

    def unlabeled(self, model: ModelRef) -> Iterator[results.RowPrediction]:
        """Predictions for the fit's unlabeled rows."""
        # By id, since a name may move to a new version between two pages.
        path = _path("models", self.model(model), "unlabeled")
        return self._items(results.RowPrediction, path)

    def unlabeled_csv(self, model: ModelRef) -> str:
        return self._connection.send("GET", _path("models", model, "unlabeled"), headers=CSV).text

    def suggestions(self, model: ModelRef, n: int = 10) -> list[results.Suggestion]:
        """The unlabeled rows most worth labeling next."""
        return list(self._items(results.Suggestion, _path("models", model, "suggestions"), n=n))

    def suspects(self, model: ModelRef, n: int = 10) -> list[results.Suspect]:
        """Labeled rows whose label is probably wrong."""
        return list(self._items(results.Suspect, _path("models", model, "suspects"), n=n))

    def map(self, model: ModelRef) -> list[results.Point]:
        """A sample of the rows, laid out in two dimensions."""
        return list(self._items(results.Point, _path("models", model, "map")))

    def residuals(self, model: ModelRef) -> results.Residuals:
        return self._get(results.Residuals, _path("models", model, "residuals"))

    def export_model(self, model: ModelRef, file: FilePath) -> None:
        Path(file).write_bytes(
            self._connection.send("GET", _path("models", model, "export")).content
        )

    def import_model(self, file: FilePath, name: str | None = None) -> Model:
        answer = self._post("/models/import", {"file": file}, {"name": name}, repeatable=False)
        return load(Model, answer.json())

    def algorithms(self) -> list[results.Algorithm]:
        return list(self._items(results.Algorithm, "/algorithms"))

    def ready(self) -> bool:
        """Whether the service and its database answer at this moment."""
        try:
            self._connection.send("GET", "/ready", retry_for=0)
        except (errors.Unreachable, errors.Unavailable):
            return False
        return True

    def _get(self, kind: type[Record], path: str, **request: Any) -> Record:
        return load(kind, self._connection.send("GET", path, **request).json())

    def _items(self, kind: type[Record], path: str, **query: Any) -> Iterator[Record]:
        query = {name: value for name, value in query.items() if value is not None}
        while True:
            page = self._connection.send("GET", path, params=query).json()
            yield from (load(kind, item) for item in page["items"])
            if page.get("next_cursor") is None:
                return
            query["cursor"] = page["next_cursor"]

    def _post(
        self, path: str, data: dict[str, Data], fields: dict[str, Any], **request: Any
    ) -> httpx.Response:
        with request_body(data, {name: _id(value) for name, value in fields.items()}) as body:
            return self._connection.send("POST", path, **body, **request)

    def _delete(self, path: str) -> None:
        # A retry finds nothing to delete if only the first answer was lost.
        with suppress(errors.NotFound):
            self._connection.send("DELETE", path)


def _id(value: Any) -> Any:
    return value.id if isinstance(value, ModelSummary | Job) else value


def _path(*parts: ModelRef | Job) -> str:
    if any(part in ("", ".", "..") for part in parts):
        raise ValueError("A name or id cannot be empty or only dots.")
    return "".join(f"/{quote(_id(part), safe='@')}" for part in parts)
