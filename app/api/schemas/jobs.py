"""A fit as it waits, runs and ends."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import Field

from app.api.schemas.common import Answer, Notice, Page, Problem

JobStatus: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Progress(Answer):
    stage: str
    fraction: float = Field(description="The share of the whole fit that is done, 0 to 1.")


class Job(Answer):
    id: str
    status: JobStatus
    name: str | None = Field(description="The name that the model will have.")
    algorithm: str
    progress: Progress
    model_id: str | None = Field(description="Set once the job has succeeded.")
    error: Problem | None = Field(description="Set if the job has failed.")
    warnings: list[Notice]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobPage(Page[Job]):
    """Jobs, newest first."""
