"""The job queue as the API sees it, without HTTP."""

from app.jobs.queue import Queue
from app.jobs.requests import FitRequest
from app.settings import Settings
from app.store import Store
from app.store.predictor import load_predictor
from app.tables import Limits, Rows, Uploads
from tests.support.processes import wait_until


class Caller:
    def __init__(self, database_url, **settings):
        self.store = Store(database_url)
        self._queue = Queue(self.store, Settings(database_url=database_url, **settings))

    def close(self):
        self.store.close()

    def submit(self, body, idempotency=None):
        """Takes the JSON body of POST /fit, and returns the job's id."""
        options = dict(body)
        sources = [Rows(options.pop(n), n) if n in body else None for n in ("labeled", "unlabeled")]
        uploads = Uploads(*sources, options.pop("labels", None))
        return self._queue.submit(FitRequest(uploads, options), idempotency).id

    def ended(self, job_id):
        wait_until(lambda: self.store.jobs.get(job_id).ended)
        return self.store.jobs.get(job_id)

    def solving(self, job_id):
        """Wait until the job's process is in the solver."""
        early = ("queued", "load", "encode")
        wait_until(lambda: self.store.jobs.get(job_id).progress["stage"] not in early)
        assert self.store.jobs.get(job_id).status == "running"
        return job_id

    def fit(self, body):
        job = self.ended(self.submit(body))
        assert job.status == "succeeded", job.error
        return self.store.models.get(job.model_id)

    def predict(self, record, rows):
        predictor = load_predictor(self.store, record)
        return predictor.model.predict(predictor.encoder.encode(Rows(rows, "rows"), Limits()).X)
