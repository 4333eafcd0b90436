"""Ho-Kashyap classifiers for two classes, with signs φ = ±1.

Each alternates a ridge regression on the targets φ(1 + b) with a step that raises the margins b.
Every step is an exact or a descending move in one block of variables, so the objective never rises.
"""

import numpy as np
from numba import njit

from app.learn.problem import Array

_MAX_STEPS = 200
_SETTLED = 1e-3  # a relative fall of the objective in one step


@njit("f8[:,::1](f8[:,::1], f8)", cache=True)
def _ridge_inverse(F: Array, ridge: float) -> Array:
    """The inverse of the smaller of FᵀF + ridge·I and FFᵀ + ridge·I."""
    gram = F.T @ F if F.shape[1] <= F.shape[0] else F @ F.T
    ridge = max(ridge, 1e-12 * np.trace(gram))  # any less would be lost in rounding
    for i in range(len(gram)):
        gram[i, i] += ridge
    return np.ascontiguousarray(np.linalg.inv(gram))


@njit("f8[::1](f8[:,::1], f8[:,::1], f8[::1])", cache=True)
def _ridge_weights(F: Array, inverse: Array, targets: Array) -> Array:
    weights: Array = (
        inverse @ (targets @ F) if F.shape[1] <= F.shape[0] else (inverse @ targets) @ F
    )
    return weights


@njit("f8(f8[::1], f8[::1], f8[::1])", cache=True)
def _raise_margins(margins: Array, outputs: Array, signs: Array) -> float:
    """b ← b + 0.99(e + |e|), in place. Returns ‖e‖² for the new b."""
    total = 0.0
    for i in range(len(margins)):
        error = signs[i] * outputs[i] - 1 - margins[i]
        step = 0.99 * (error + abs(error))
        margins[i] += step
        total += (error - step) ** 2
    return total


@njit("Tuple((f8[:,::1], f8[::1], f8[::1]))(f8[:,::1], f8[::1], f8)", cache=True)
def fit_vector(X: Array, signs: Array, ridge: float) -> tuple[Array, Array, Array]:
    """MHKS on centred rows: `‖φ(Xw + w₀) − 1 − b‖² + ridge·‖w‖²`.

    Returns w as (1, d), w₀ as (1,), and the objective after each step.
    """
    inverse = _ridge_inverse(X, ridge)
    margins, history = np.full(len(X), 1e-6), np.empty(_MAX_STEPS)
    for step in range(_MAX_STEPS):
        targets = signs * (1 + margins)
        offset = targets.mean()
        w = _ridge_weights(X, inverse, targets - offset)
        history[step] = _raise_margins(margins, X @ w + offset, signs) + ridge * (w @ w)
        if step and history[step] > (1 - _SETTLED) * history[step - 1]:
            break
    return w.reshape(1, -1), np.full(1, offset), history[: step + 1].copy()


@njit("f8[:,::1](f8[:,::1], f8[::1])", cache=True, fastmath=True)
def _left_products(X: Array, u: Array) -> Array:
    """uᵀA for each row of X as a matrix A."""
    width = X.shape[1] // len(u)
    products = np.zeros((len(X), width))
    for i in range(len(X)):
        for a in range(len(u)):
            line, product = X[i, a * width : (a + 1) * width], products[i]
            for b in range(width):
                product[b] += u[a] * line[b]
    return products


@njit(
    "Tuple((f8[:,::1], f8[::1], f8[::1]))(f8[:,::1], f8[::1], f8, i8[::1], f8[::1], f8)",
    cache=True,
)
def fit_views(
    X: Array, signs: Array, ridge: float, heights: Array, shares: Array, coupling: float
) -> tuple[Array, Array, Array]:
    """Coupled matrix classifiers on centred rows, g_q = u_qᵀA_q v_q + v₀_q, with A_q m × n:

        Σ_q ‖φg_q − 1 − b_q‖² + ridge·(m‖u_q‖² + n‖v_q‖²) + coupling·‖g_q − Σ_p shares_p g_p‖²

    Returns each view's u ⊗ v as (M, d), its v₀ as (M,), and the objective after each step.
    """
    count, (n_rows, n_columns) = len(heights), X.shape
    lefts = np.full((count, heights.max()), 0.5)
    weights, offsets = np.empty((count, n_columns)), np.empty(count)
    outputs, margins = np.zeros((count, n_rows)), np.full((count, n_rows), 1e-6)
    history = np.zeros(_MAX_STEPS)
    for step in range(_MAX_STEPS):
        for q in range(count):
            m, n, share = heights[q], n_columns // heights[q], shares[q]
            # With the other views fixed, fit and coupling are one ridge regression on `targets`.
            outputs[q] = 0
            pull = (1 - count * share) * (shares @ outputs) + share * (np.ones(count) @ outputs)
            stiffness = 1 + coupling * (1 - 2 * share + count * share**2)
            targets = (signs * (1 + margins[q]) + coupling * pull) / stiffness
            offsets[q] = targets.mean()
            targets -= offsets[q]

            F = _left_products(X, lefts[q, :m])
            v = _ridge_weights(F, _ridge_inverse(F, ridge * n / stiffness), targets)
            F = (X.reshape(n_rows * m, n) @ v).reshape(n_rows, m)
            u = _ridge_weights(F, _ridge_inverse(F, ridge * m / stiffness), targets)
            outputs[q] = F @ u + offsets[q]
            weights[q] = np.outer(u, v).ravel()

            # Trading length between u and v keeps the outputs, and the penalty is least when
            # both parts are equal. Alternation alone takes hundreds of steps to get there.
            left, right = np.sqrt(m * (u @ u)), np.sqrt(n * (v @ v))
            lefts[q, :m] = u * np.sqrt(right / (left + 1e-300))
            history[step] += 2 * ridge * left * right + _raise_margins(
                margins[q], outputs[q], signs
            )
        blend = shares @ outputs
        for q in range(count):
            history[step] += coupling * np.sum((outputs[q] - blend) ** 2)
        if step and history[step] > (1 - _SETTLED) * history[step - 1]:
            break
    return weights, offsets, history[: step + 1].copy()
