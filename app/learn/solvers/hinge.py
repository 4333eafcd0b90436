"""The multi-class hinge loss on features Z, by dual coordinate descent.

    primal   ½‖W‖² + cost · Σᵢ Σ_{k≠yᵢ} max(0, 1 − (ZW)[i,yᵢ] + (ZW)[i,k])
    dual     Σα − ½‖ZᵀT‖²    with 0 ≤ α ≤ cost, T[i,k] = −α[i,k], T[i,yᵢ] = Σₖ α[i,k]

Each round finds the duality gap and the multipliers that can still move with one matrix
product, then sweeps those multipliers in compiled code.

A graph makes a few directions of Z far stronger than the rest, and plain coordinate descent
crawls. So those columns are damped, which is the same as a proximal term that holds their weights
near the last sweep's. The optimum is unchanged, and the gap is always that of the true problem.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.learn.compiled import compiled
from app.learn.problem import Array

_MAX_ROUNDS = 300
_SWEEPS_PER_ROUND = 20


@dataclass(frozen=True)
class HingeSolution:
    weights: Array  # (r, C)
    multipliers: Array  # (l, C), zero at each row's own class
    objective: float  # of the dual, so a lower bound on the optimum
    gap: float  # (primal − dual) / primal


def solve_hinge(
    Z: Array,
    y: Array,
    n_classes: int,
    cost: float,
    *,
    start: Array | None = None,
    tolerance: float = 1e-3,
    max_work: float = 3e10,
) -> HingeSolution:
    """Solve until the relative gap is under `tolerance`, or `max_work` multiplications are spent.

    `start` holds the multipliers of a solution for the same rows and another cost.
    """
    y = np.ascontiguousarray(y, np.int64)
    own = np.arange(len(y)), y
    alpha = np.zeros((len(y), n_classes)) if start is None else np.minimum(start, cost)
    damping = _damping(Z, cost)
    root = np.sqrt(damping)
    damped = np.ascontiguousarray(Z * root)
    # A row of zeros cannot move the weights; the floor sends its multipliers to their bound.
    lengths = np.maximum(np.vecdot(damped, damped), 1e-30)

    def dual_weights() -> Array:
        T = -alpha
        T[own] = alpha.sum(axis=1)
        return np.asarray(T.T @ Z)

    V = np.ascontiguousarray(dual_weights() * root)  # weights on the damped columns
    last = np.zeros_like(V)
    for round_ in range(_MAX_ROUNDS + 1):
        W = V * root
        slack = Z @ W.T
        slack += 1 - slack[own][:, None]
        slack[own] = 0
        primal = np.vdot(W, W) / 2 + cost * np.maximum(slack, 0).sum()
        # With every row on its right side, stretching W until no slack is left may cost less.
        stretched = W / max(1 - slack.max(), 1e-9)
        if slack.max() < 0.5 and np.vdot(stretched, stretched) / 2 < primal:
            W, primal = stretched, np.vdot(stretched, stretched) / 2
        dual = alpha.sum() - np.square(dual_weights()).sum() / 2
        gap = (primal - dual) / primal
        if gap <= tolerance or max_work <= 0 or round_ == _MAX_ROUNDS:
            break
        movable = np.where(slack > 0, alpha < cost, alpha > 0)
        max_work -= Z.size * n_classes / 4  # in matrix products, which run faster
        max_work -= _sweep(
            damped, y, lengths, 1 - damping, cost, movable, alpha, V, last, max_work, round_
        )
    return HingeSolution(W.T, alpha, float(dual), float(np.clip(gap, 0, 1)))


def solve_one_against_rest(
    Z: Array,
    y: Array,
    n_classes: int,
    cost: float,
    *,
    start: Array | None = None,
    tolerance: float = 1e-3,
    max_work: float = 3e10,
) -> HingeSolution:
    """A binary SVM for each class: `½‖w‖² + cost · Σ max(0, 1 − φᵢ zᵢ·w)`.

    That is the two-class problem above with half the cost, w = W₁ − W₀ and twice the objective.
    """
    solutions = []
    for k in range(n_classes):
        member = y == k
        pair = None if start is None else start[:, [k]] * np.column_stack([member, ~member])
        solutions.append(
            solve_hinge(
                Z,
                member,
                2,
                cost / 2,
                start=pair,
                tolerance=tolerance,
                max_work=max_work / n_classes,
            )
        )
    return HingeSolution(
        weights=np.column_stack([s.weights[:, 1] - s.weights[:, 0] for s in solutions]),
        multipliers=np.column_stack([s.multipliers.sum(axis=1) for s in solutions]),
        objective=2 * sum(s.objective for s in solutions),
        gap=max(s.gap for s in solutions),
    )


def on_principal_axes(Z: Array) -> tuple[Array, Callable[[Array], Array]]:
    """Z turned to at most l principal axes, where the solver is fastest, and weights' way back."""
    wide = len(Z) < Z.shape[1]
    energies, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    kept = energies >= 1e-13 * energies[-1]
    vectors, lengths = vectors[:, kept], np.sqrt(energies[kept] + 1e-300)
    if wide:
        return vectors * lengths, lambda W: Z.T @ (vectors @ (W / lengths[:, None]))
    return Z @ vectors, lambda W: vectors @ W


def _damping(Z: Array, cost: float) -> Array:
    """Factors that bring the strongest few columns' energies down to that of the next."""
    energies = np.einsum("ij,ij->j", Z, Z) + 1e-300
    cap = 1.5 * np.quantile(energies[energies >= 1e-9 * energies.max()], 0.9, method="lower")
    # At a low cost the multipliers pull weakly, and damping would only slow the weights.
    return np.asarray(np.minimum(1, max(cap, 0.1 * len(Z) / cost) / energies))


@compiled("f8(f8[::1], i8, f8, f8)")
def _block_total(wanted: Array, count: int, cost: float, total: float) -> float:
    """The root of `s = Σ clip(wanted − s, 0, cost)`, by Newton steps from `total` in a bracket."""
    low, high = -cost, (count + 1) * cost
    for _ in range(60):
        excess, slope = -total, 1.0
        for j in range(count):
            value = wanted[j] - total
            excess += min(max(value, 0.0), cost)
            slope += 0.0 < value < cost
        if abs(excess) <= 1e-12 * total:
            break
        if excess > 0:
            low = total
        else:
            high = total
        step = total + excess / slope
        total = step if low < step < high else (low + high) / 2
    return total


@compiled(
    "f8(f8[:,::1], i8[::1], f8[::1], f8[::1], f8, b1[:,::1], "
    "f8[:,::1], f8[:,::1], f8[:,::1], f8, i8)",
    fastmath=True,
    nogil=True,
)
def _sweep(
    Z: Array,
    y: Array,
    lengths: Array,
    pull: Array,
    cost: float,
    movable: Array,
    alpha: Array,
    W: Array,
    last: Array,
    max_work: float,
    seed: int,
) -> float:
    """Visit rows in random order until the worst violation is a tenth of what it was.

    A visit minimises over all of a row's movable multipliers at once. Updates `alpha`, `W` and
    `last` (the proximal centre) in place, and returns the multiplications spent.
    """
    np.random.seed(seed)  # numba's own stream, not numpy's
    n_classes, width = W.shape
    rivals = np.empty(movable.shape, np.int32)  # row i's movable classes come first
    counts = np.zeros(len(y), np.int64)
    for i in range(len(y)):
        for k in range(n_classes):
            if movable[i, k]:
                rivals[i, counts[i]] = k
                counts[i] += 1
    order = np.flatnonzero(counts)
    wanted = np.empty(n_classes)
    work, first_worst = 0.0, 0.0

    for sweep in range(_SWEEPS_PER_ROUND):
        for k in range(n_classes):
            for f in range(width):
                W[k, f], last[k, f] = W[k, f] + pull[f] * (W[k, f] - last[k, f]), W[k, f]
        worst = 0.0
        for position in range(len(order)):
            other = position + int(np.random.random() * (len(order) - position))
            i = order[other]
            order[other], order[position] = order[position], i
            if counts[i] == 0:
                continue
            own, own_score = y[i], 0.0
            for f in range(width):
                own_score += Z[i, f] * W[own, f]
            work += 2.0 * width * (counts[i] + 1)

            count, total = 0, 0.0
            for j in range(counts[i]):
                k, slack = rivals[i, j], 1.0 - own_score
                for f in range(width):
                    slack += Z[i, f] * W[k, f]
                if alpha[i, k] == (cost if slack > 0 else 0.0):
                    continue  # shrunk: it rests at a bound until the next round looks again
                worst = max(worst, abs(slack))
                rivals[i, count] = k
                wanted[count] = alpha[i, k] + slack / lengths[i]
                total += alpha[i, k]
                count += 1
            counts[i] = count

            for j in range(count):
                wanted[j] += total
            new_total = _block_total(wanted, count, cost, total)
            moved = 0.0
            for j in range(count):
                k = rivals[i, j]
                value = min(max(wanted[j] - new_total, 0.0), cost)
                step = value - alpha[i, k]
                alpha[i, k] = value
                moved += step
                for f in range(width):
                    W[k, f] -= step * Z[i, f]
            for f in range(width):
                W[own, f] += moved * Z[i, f]

        if sweep == 0:
            first_worst = worst
        if worst <= 0.1 * first_worst or work >= max_work:
            break
    return work
