"""Every setting, read from SEMIFIT_* environment variables."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import platformdirs
from pydantic import BeforeValidator, ByteSize, Field, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _default_database_url() -> str:
    return f"sqlite:///{platformdirs.user_data_path('semifit', ensure_exists=True)}/semifit.db"


CommaList: TypeAlias = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]
Bytes: TypeAlias = Annotated[ByteSize, Field(gt=0)]  # a number, or text such as "4GiB"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SEMIFIT_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    database_url: str = Field(default_factory=_default_database_url, repr=False)
    temp_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("semifit"))
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None  # None: text on a terminal, else JSON

    # Access
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    api_keys: CommaList = Field(default=[], repr=False)
    predict_keys: CommaList = Field(default=[], repr=False)
    allow_no_keys: bool = False  # listen beyond loopback although anyone could then call
    allowed_hosts: CommaList = []
    allowed_origins: CommaList = []

    # Uploads
    max_upload_bytes: Bytes = ByteSize(4 << 30)
    max_json_bytes: Bytes = ByteSize(256 << 20)
    max_expanded_bytes: Bytes = ByteSize(8 << 30)
    max_expansion: PositiveInt = 200
    max_rows: PositiveInt = 20_000_000
    max_columns: PositiveInt = 200_000
    max_features: PositiveInt = 2_000_000
    max_classes: PositiveInt = 1000
    max_json_depth: PositiveInt = 16

    model_cache_bytes: Bytes = ByteSize(1 << 30)

    # Jobs
    max_queued_jobs: PositiveInt = 100
    keep_jobs_days: float = Field(default=30, ge=1)  # at least an Idempotency-Key's life
    fit_seconds: PositiveFloat = 3600
    fit_memory_bytes: Bytes | None = None  # None: most of what the worker's machine allows
    fit_threads: PositiveInt | None = None  # None: one for each core
    fit_nice: int = Field(default=19, ge=0, le=19)  # so that fits yield to predictions
    worker_timeout_seconds: float = Field(default=15, ge=1)  # a worker silent this long is dead

    @field_validator("database_url")
    @classmethod
    def _name_the_driver(cls, url: str) -> str:
        scheme, _, rest = url.partition("://")
        if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
            return f"postgresql+psycopg://{rest}"
        if scheme == "sqlite" and rest.strip("/") and ":memory:" not in rest:
            if not (folder := Path(rest[1:]).parent).is_dir():
                raise ValueError(f"the folder {folder} does not exist")
            return url
        raise ValueError("use sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE")

    @property
    def upload_dir(self) -> Path:
        """Where uploads wait while they are read. `semifit serve` removes stale entries."""
        return self.temp_dir / "semifit-uploads"
