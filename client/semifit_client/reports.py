"""The service's answers as text for a person to read."""

from collections.abc import Iterable

from semifit_client.results import Job, Metrics, Model, ModelSummary, Predictions, load
from semifit_client.terminal import table


def model_report(model: Model) -> str:
    labels_only = load(Metrics, model.metrics.labels_only or {})
    rows = [
        ("id", model.id),
        ("algorithm", model.algorithm),
        ("task", model.task),
        ("target", model.target),
        ("rows", f"{model.data.labeled:,} labeled, {model.data.unlabeled:,} unlabeled"),
        ("columns", len(model.columns)),
        *([("classes", ", ".join(map(str, model.classes)))] if model.classes else []),
        *(("left out", f"{column.name}: {column.reason}") for column in model.left_out),
        ("on new rows", _score(model.metrics)),
        ("labels only", _score(labels_only)),
    ]
    return table(("model", _reference(model)), rows)


def models_table(models: Iterable[ModelSummary]) -> str:
    header = ("MODEL", "ALIASES", "ALGORITHM", "LABELED", "UNLABELED", "ON NEW ROWS", "FITTED")
    rows = [
        (
            _reference(model),
            ",".join(model.aliases) or None,
            model.algorithm,
            model.data.labeled,
            model.data.unlabeled,
            _score(model.metrics),
            f"{model.created_at.astimezone():%Y-%m-%d %H:%M}",
        )
        for model in models
    ]
    return table(header, rows)


def jobs_table(jobs: Iterable[Job]) -> str:
    rows = [
        (
            job.id,
            job.name,
            job.status,
            f"{job.progress.fraction:.0%}",
            job.error and job.error.detail,
        )
        for job in jobs
    ]
    return table(("JOB", "NAME", "STATUS", "DONE", "ERROR"), rows)


def predictions_table(answer: Predictions) -> str:
    if answer.probabilities is not None:
        heading = "PROBABILITY"
        place = {label: index for index, label in enumerate(answer.classes or [])}
        shown: list[object] = list(answer.predictions)
        certainty = [
            f"{row[place[label]]:.1%}"
            for label, row in zip(answer.predictions, answer.probabilities, strict=True)
        ]
    else:
        heading = f"{answer.interval_level:.0%} INTERVAL"
        shown = [f"{value:.6g}" for value in answer.predictions]
        certainty = [f"{low:.6g} to {high:.6g}" for low, high in answer.intervals or []]
    notes = ["unfamiliar" if far else "" for far in answer.unfamiliar]
    rows = zip(answer.ids or range(len(shown)), shown, certainty, notes, strict=True)
    return table(("ROW", "PREDICTION", heading, "NOTE"), rows)


def _reference(model: ModelSummary) -> str:
    return f"{model.name}@{model.version}" if model.name else model.id


def _score(metrics: Metrics) -> str | None:
    if metrics.rmse is not None:
        return f"RMSE {metrics.rmse:.4g}"
    if metrics.accuracy is None:
        return None
    if metrics.accuracy_interval is None:
        return f"accuracy {metrics.accuracy:.1%}"
    low, high = metrics.accuracy_interval
    return f"accuracy {metrics.accuracy:.1%} ({low:.1%} to {high:.1%})"
