"""A request to fit, read and checked: all that can be refused is refused before it is queued."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.errors import InvalidRequest
from app.learn.admission import check
from app.learn.candidates import Size
from app.settings import Settings
from app.store import ModelRecord, Store
from app.store.data import open_data
from app.store.names import check_name, is_fixed
from app.tables import (
    Dataset,
    Labels,
    Limits,
    ReadOptions,
    Table,
    Uploads,
    read_dataset,
    revise_dataset,
)

UNLIMITED_MEMORY = 1 << 50
_DEFAULTS = {"algorithm": "auto", "params": {}, "seed": 0}


@dataclass(frozen=True)
class FitRequest:
    uploads: Uploads
    options: dict[str, Any]  # only the fields that were sent


@dataclass(frozen=True)
class Prepared:
    name: str | None
    options: dict[str, Any]  # with those inherited
    base: ModelRecord | None
    dataset: Dataset
    new_rows: Table | None  # those that are not stored yet
    memory: int  # the bytes that the fit is expected to need


def upload_limits(settings: Settings) -> Limits:
    return Limits(**{f.name: int(getattr(settings, f"max_{f.name}")) for f in fields(Limits)})


def prepare(
    store: Store, settings: Settings, request: FitRequest, memory_limit: int = UNLIMITED_MEMORY
) -> Prepared:
    options = dict(request.options)
    name, reference = options.pop("name", None), options.pop("base", None)
    new_labels = options.pop("new_labels", None) or {}
    if name is not None:
        check_name(name)
    base = None if reference is None else store.models.get(reference)
    options = _inherit(base.options if base else {}, options)
    reading = ReadOptions(
        **{f.name: options[f.name] for f in fields(ReadOptions) if f.name in options}
    )
    limits = upload_limits(settings)

    new_rows: Table | None
    if base:
        stored = open_data(store, base)
        if new_labels and not stored.dataset.schema.id_column and not is_fixed(reference):
            raise InvalidRequest(
                f"Without an `id_column`, row ids are positions in one model's data, and "
                f"{reference!r} can move. Send base '{base.name}@{base.version}' or a model id."
            )
        dataset, new_rows = revise_dataset(
            stored.dataset, stored.table, request.uploads, new_labels, reading, limits
        )
    elif new_labels:
        raise InvalidRequest("`new_labels` needs `base`, the model whose rows they label.")
    else:
        dataset, new_rows = read_dataset(request.uploads, reading, limits)

    class_options(options, dataset.labels)
    memory = check_fit(options, dataset, memory_limit)
    return Prepared(name, options, base, dataset, new_rows, memory)


def check_fit(options: dict[str, Any], dataset: Dataset, memory_limit: int) -> int:
    size = Size(
        rows=dataset.n_rows,
        labeled=len(dataset.labels.rows),
        columns=dataset.width,
        classes=len(dataset.labels.classes),
        stored_values=dataset.stored_values,
        image_shape=dataset.schema.image_shape,
        memory_limit=memory_limit,
    )
    return check(options["algorithm"], options["params"], size)


def class_options(options: dict[str, Any], labels: Labels) -> dict[str, Any]:
    """`class_prior` and `class_weight` as the solver takes them, in the order of the classes."""
    prior, weight = options.get("class_prior"), options.get("class_weight")
    if (prior or weight) and not labels.classes:
        raise InvalidRequest("`class_prior` and `class_weight` do not apply to regression.")
    found = {}
    if prior:
        shares = _by_class("class_prior", prior, labels, default=np.nan)
        if np.isnan(shares).any():
            lacking = labels.names[int(np.isnan(shares).argmax())]
            raise InvalidRequest(
                f"`class_prior` needs a share for {lacking!r:.100} too. {_inherited('class_prior')}"
            )
        found["class_prior"] = shares / shares.sum()
    if weight:
        found["class_weight"] = (
            weight if weight == "balanced" else _by_class("class_weight", weight, labels, default=1)
        )
    return found


def _inherited(field: str) -> str:
    return f"A refit inherits `{field}` from its base; send a new one, or {{}} for none."


def _by_class(field: str, given: dict[str, float], labels: Labels, default: float) -> NDArray[Any]:
    values = np.full(len(labels.classes), default, dtype=np.float64)
    for label, value in given.items():
        if (number := labels.class_number(label)) is None:
            raise InvalidRequest(
                f"`{field}` names {label!r:.100}, which no row has as its label. "
                f"The classes are {', '.join(map(repr, labels.names)):.500}. {_inherited(field)}"
            )
        values[number] = value
    return values


def _inherit(inherited: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
    options = _DEFAULTS | inherited | sent
    if options["algorithm"] != inherited.get("algorithm"):
        options["params"] = sent.get("params", {})
    return options
