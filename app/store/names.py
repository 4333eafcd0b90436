"""Ids, names and aliases. Their shapes keep them apart, so a reference has one meaning."""

import re
import secrets

from app.errors import InvalidRequest

JOB_ID = re.compile(r"job_[0-9a-f]{24}")
MODEL_ID = re.compile(r"model_[0-9a-f]{24}")
WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
VERSION = re.compile(r"[0-9]{1,9}")


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def is_fixed(reference: str) -> bool:
    """Whether a reference is an id or NAME@3, and so can never come to mean another model."""
    return bool(MODEL_ID.fullmatch(reference) or VERSION.fullmatch(reference.partition("@")[2]))


def check_name(name: str) -> None:
    _check_word(name, "name")
    if name == "import" or MODEL_ID.fullmatch(name) or JOB_ID.fullmatch(name):
        raise InvalidRequest(f"The name {name!r} looks like an id or a route. Choose another.")


def check_alias(alias: str) -> None:
    _check_word(alias, "alias")
    if alias == "latest" or alias.isdigit():
        raise InvalidRequest(f"{alias!r} already means a version. Choose another alias.")


def _check_word(word: str, kind: str) -> None:
    if not WORD.fullmatch(word):
        raise InvalidRequest(
            f"The {kind} {word[:120]!r} cannot be used. Use 1 to 100 letters, digits, '.', '_' "
            "and '-', starting with a letter or digit."
        )
