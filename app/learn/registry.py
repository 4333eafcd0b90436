"""The one table of algorithms. It feeds validation, `GET /algorithms` and the fit itself."""

from typing import Any

from app.learn.candidates import Algorithm

_ALL: list[Algorithm[Any]] = []

ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALL}
