"""What `auto` stores: a sum of terms, each a linear function of some view of the row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from app.learn.problem import Array, Matrix
from app.learn.stored import stored


class Step(Protocol):
    def apply(self, X: Matrix) -> Matrix: ...


class Lookup(Protocol):
    """Features that are nearly all zero, such as a row's neighbours or leaves."""

    def average(self, X: Array, values: Array) -> Array:
        """The features times `values`, without forming them."""


@stored
class View:
    """A chain of steps. Views that begin alike share that work."""

    parent: "View | None"
    step: Step

    def of(self, X: Matrix, seen: "dict[View, Matrix]") -> Matrix:
        if self not in seen:
            seen[self] = self.step.apply(self.parent.of(X, seen) if self.parent else X)
        return seen[self]

    def rows(self, X: Matrix) -> Matrix:
        return self.of(X, {})


@stored
class Term:
    view: View
    lookup: Lookup | None
    weights: Array  # (features, C) float32

    def scores(self, X: Matrix, seen: dict[View, Matrix]) -> Array:
        rows = self.view.of(X, seen)
        return self.lookup.average(rows, self.weights) if self.lookup else rows @ self.weights


@stored
class Blend:
    terms: tuple[Term, ...]
    offsets: Array  # (C,)

    def scores(self, X: Matrix) -> Array:
        seen: dict[View, Matrix] = {}
        return sum((term.scores(X, seen) for term in self.terms), self.offsets)


def single(view: View, weights: Array, offsets: Array, lookup: Lookup | None = None) -> Blend:
    term = Term(view, lookup, np.ascontiguousarray(weights, np.float32))
    return Blend((term,), offsets.astype(np.float64))


def combine(members: Sequence[Blend], factors: Array) -> Blend:
    """The weighted sum, with terms on the same features merged into one."""
    merged: dict[tuple[View, Lookup | None], Array] = {}
    for member, factor in zip(members, factors, strict=True):
        for term in member.terms:
            key = term.view, term.lookup
            merged[key] = merged.get(key, 0) + term.weights * np.float32(factor)
    terms = tuple(Term(*key, weights) for key, weights in merged.items())
    return Blend(terms, factors @ np.stack([member.offsets for member in members]))


def scores_of(members: Sequence[Blend], known: dict[View, Matrix]) -> list[Array]:
    """In one pass, for members of one term each on the same features, which follow from `known`."""
    weights = np.hstack([member.terms[0].weights for member in members])
    scores = replace(members[0].terms[0], weights=weights).scores(None, known)
    parts = np.hsplit(scores, len(members))
    return [part + member.offsets for part, member in zip(parts, members, strict=True)]
