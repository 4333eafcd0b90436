"""What a request's work needs. The API process has one set, and so has each of its helpers."""

from app.api.cache import ModelCache
from app.jobs.queue import Queue
from app.jobs.requests import upload_limits
from app.settings import Settings
from app.store import Store


class Resources:
    def __init__(self, settings: Settings, cache_bytes: int) -> None:
        self.settings = settings
        self.limits = upload_limits(settings)
        self.store = Store(settings.database_url)
        self.queue = Queue(self.store, settings)
        self.cache = ModelCache(self.store, cache_bytes)
