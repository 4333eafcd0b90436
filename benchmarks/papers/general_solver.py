"""The support vector machines' duals, solved by Clarabel's interior-point method."""

import clarabel
import numpy as np
from scipy import sparse


def general_optimum(Z, y, cost, one_against_rest):
    Q, classes = Z @ Z.T, np.arange(y.max() + 1)
    if one_against_rest:
        signs = np.where(y == classes[:, None], 1.0, -1.0)
        return sum(_maximise(sparse.csc_array(Q), sparse.diags_array(s), cost) for s in signs)
    rows, rivals = np.nonzero(y[:, None] != classes)
    places = np.r_[y[rows], rivals] * len(y) + np.tile(rows, 2)
    entries = np.repeat([1.0, -1.0], len(rows)), (places, np.tile(np.arange(len(rows)), 2))
    return _maximise(sparse.block_diag([Q] * len(classes)), sparse.csc_array(entries), cost)


def _maximise(P, E, cost):
    """max Σα − ½tᵀPt with t = Eα and 0 ≤ α ≤ cost. Keeping t explicit keeps it all sparse."""
    size, count = E.shape
    eye = sparse.eye_array(count)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_rel, settings.max_threads = False, 1e-4, 1
    solution = clarabel.DefaultSolver(
        sparse.triu(sparse.block_diag([P, sparse.csc_array((count, count))]), format="csc"),
        np.r_[np.zeros(size), -np.ones(count)],
        sparse.block_array([[-sparse.eye_array(size), E], [None, eye], [None, -eye]], format="csc"),
        np.r_[np.zeros(size), np.full(count, cost), np.zeros(count)],
        [clarabel.ZeroConeT(size), clarabel.NonnegativeConeT(2 * count)],
        settings,
    ).solve()
    return -solution.obj_val
