"""Ho-Kashyap classifiers for two classes, with signs φ = ±1.

Each alternates a ridge regression on the targets φ(1 + b) with a step that raises the margins b.
Each step descends in one block of variables, so the objective never rises.

Array expressions would more than double the time this takes to compile, hence the plain loops.
"""

import numpy as np

from app.learn.compiled import compiled
from app.learn.problem import Array

_MAX_STEPS = 200
_SETTLED = 1e-3  # a relative fall of the objective in one step


@compiled("f8[::1](f8[:,::1], f8[::1])", fastmath=True)
def _times(F: Array, w: Array) -> Array:
    """Fw."""
    result = np.empty(len(F))
    for i in range(len(F)):
        total = 0.0
        for j in range(len(w)):
            total += F[i, j] * w[j]
        result[i] = total
    return result


@compiled("void(f8[::1], f8[:,::1], f8[::1])", fastmath=True)
def _combine(t: Array, F: Array, result: Array) -> None:
    """tᵀF, written to `result`."""
    result.fill(0.0)
    for i in range(len(t)):
        for j in range(len(result)):
            result[j] += t[i] * F[i, j]


@compiled("f8[:,::1](f8[:,::1], f8)", fastmath=True)
def _ridge_factor(F: Array, ridge: float) -> Array:
    """The lower Cholesky factor of the smaller of FᵀF + ridge·I and FFᵀ + ridge·I."""
    L: Array = F.T @ F if F.shape[1] <= F.shape[0] else F @ F.T
    for i in range(len(L)):
        least = max(ridge, 1e-12 * L[i, i])  # any less would be lost in rounding
        for j in range(i + 1):
            rest = L[i, j]
            for k in range(j):
                rest -= L[i, k] * L[j, k]
            L[i, j] = rest / L[j, j] if j < i else np.sqrt(max(rest, 0.0) + least)
    return L


@compiled("f8[::1](f8[:,::1], f8[:,::1], f8[::1])", fastmath=True)
def _ridge_weights(F: Array, L: Array, targets: Array) -> Array:
    tall = F.shape[1] <= F.shape[0]
    weights = np.empty(F.shape[1])
    if tall:
        _combine(targets, F, weights)
    x = weights if tall else targets.copy()
    for i in range(len(L)):
        rest = x[i]
        for k in range(i):
            rest -= L[i, k] * x[k]
        x[i] = rest / L[i, i]
    for i in range(len(L) - 1, -1, -1):
        x[i] /= L[i, i]
        for k in range(i):
            x[k] -= L[i, k] * x[i]
    if not tall:
        _combine(x, F, weights)
    return weights


@compiled("f8(f8[::1])")
def _centre(values: Array) -> float:
    """Subtract the mean in place, and return it."""
    mean = 0.0
    for value in values:
        mean += value / len(values)
    for i in range(len(values)):
        values[i] -= mean
    return mean


@compiled("f8(f8[::1], f8[::1], f8[::1])")
def _raise_margins(margins: Array, outputs: Array, signs: Array) -> float:
    """b ← b + 0.99(e + |e|), in place. Returns ‖e‖² for the new b."""
    total = 0.0
    for i in range(len(margins)):
        error = signs[i] * outputs[i] - 1 - margins[i]
        step = 0.99 * (error + abs(error))
        margins[i] += step
        total += (error - step) * (error - step)
    return total


@compiled("f8(f8[::1])", fastmath=True)
def _square(w: Array) -> float:
    total = 0.0
    for value in w:
        total += value * value
    return total


@compiled("Tuple((f8[:,::1], f8[::1], f8[::1]))(f8[:,::1], f8[::1], f8)")
def fit_vector(X: Array, signs: Array, ridge: float) -> tuple[Array, Array, Array]:
    """MHKS on centred rows: `‖φ(Xw + w₀) − 1 − b‖² + ridge·‖w‖²`.

    Returns w as (1, d), w₀ as (1,), and the objective after each step.
    """
    factor = _ridge_factor(X, ridge)
    margins, targets, history = np.full(len(X), 1e-6), np.empty(len(X)), np.empty(_MAX_STEPS)
    for step in range(_MAX_STEPS):
        for i in range(len(X)):
            targets[i] = signs[i] * (1 + margins[i])
        offset = _centre(targets)
        w = _ridge_weights(X, factor, targets)
        outputs = _times(X, w)
        for i in range(len(X)):
            outputs[i] += offset
        history[step] = _raise_margins(margins, outputs, signs) + ridge * _square(w)
        if step and history[step] > (1 - _SETTLED) * history[step - 1]:
            break
    return w.reshape((1, len(w))), np.full(1, offset), history[: step + 1]


@compiled("f8(f8[:,::1], f8[::1], f8, f8[::1], f8[::1])")
def _update_view(X: Array, targets: Array, ridge: float, u: Array, weights: Array) -> float:
    """Solve for v, then u, and write u ⊗ v to `weights`. Returns m‖u‖² + n‖v‖²."""
    rows, m, n = len(X), len(u), X.shape[1] // len(u)
    F = np.empty((rows, n))
    for i in range(rows):
        _combine(u, X[i].reshape((m, n)), F[i])
    v = _ridge_weights(F, _ridge_factor(F, ridge * n), targets)
    F = _times(X.reshape((rows * m, n)), v).reshape((rows, m))
    solved = _ridge_weights(F, _ridge_factor(F, ridge * m), targets)
    # Trading length between u and v keeps the outputs, and the penalty is least when both parts
    # are equal. Alternation alone takes hundreds of steps to get there.
    left, right = np.sqrt(m * _square(solved)), np.sqrt(n * _square(v))
    for a in range(m):
        u[a] = solved[a] * np.sqrt(right / (left + 1e-300))
        for b in range(n):
            weights[a * n + b] = solved[a] * v[b]
    return float(2 * left * right)


@compiled(
    "Tuple((f8[:,::1], f8[::1], f8[::1]))(f8[:,::1], f8[::1], f8, i8[::1], f8[::1], f8)",
)
def fit_views(
    X: Array, signs: Array, ridge: float, heights: Array, shares: Array, coupling: float
) -> tuple[Array, Array, Array]:
    """Coupled matrix classifiers on centred rows, g_q = u_qᵀA_q v_q + v₀_q, with A_q m × n:

        Σ_q ‖φg_q − 1 − b_q‖² + ridge·(m‖u_q‖² + n‖v_q‖²) + coupling·‖g_q − Σ_p shares_p g_p‖²

    Returns each view's u ⊗ v as (M, d), its v₀ as (M,), and the objective after each step.
    """
    count, (rows, columns) = len(heights), X.shape
    lefts, weights = np.full((count, columns), 0.5), np.empty((count, columns))
    outputs, margins = np.full((count, rows), 0.0), np.full((count, rows), 1e-6)
    offsets, targets, blend = np.empty(count), np.empty(rows), np.empty(rows)
    history = np.full(_MAX_STEPS, 0.0)
    for step in range(_MAX_STEPS):
        for q in range(count):
            # With the other views fixed, fit and coupling are one ridge regression on `targets`.
            share = shares[q]
            stiffness = 1 + coupling * (1 - 2 * share + count * share * share)
            for i in range(rows):
                pull = 0.0
                for p in range(count):
                    if p != q:
                        pull += ((1 - count * share) * shares[p] + share) * outputs[p, i]
                targets[i] = (signs[i] * (1 + margins[q, i]) + coupling * pull) / stiffness
            offsets[q] = _centre(targets)
            norm = _update_view(X, targets, ridge / stiffness, lefts[q][: heights[q]], weights[q])
            for i, output in enumerate(_times(X, weights[q])):
                outputs[q, i] = output + offsets[q]
            history[step] += ridge * norm + _raise_margins(margins[q], outputs[q], signs)
        _combine(shares, outputs, blend)
        for q in range(count):
            for i in range(rows):
                history[step] += coupling * (outputs[q, i] - blend[i]) ** 2
        if step and history[step] > (1 - _SETTLED) * history[step - 1]:
            break
    return weights, offsets, history[: step + 1]
