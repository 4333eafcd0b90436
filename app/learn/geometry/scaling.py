"""Putting columns on a scale on which distances make sense."""

from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from app.learn.matrices import sample_rows, unit_rows
from app.learn.problem import Array, Matrix, Problem
from app.learn.stored import stored

# none: as given. center: one factor for all columns. standard: a factor for each measured
# column. tfidf: counts damped, weighted by rarity, and each row brought to length 1.
ScalingKind: TypeAlias = Literal["none", "center", "standard", "tfidf"]

_LARGEST = np.float32(1e9)  # so that squared distances stay finite in single precision
_SAMPLE_VALUES = 1 << 21


@stored
class Scaling:
    kind: ScalingKind
    shift: Array  # (d,) for sparse rows, zero in all but the columns that are mostly filled
    factor: Array  # (d,)
    bound: Array  # (d,) scaled values are kept within ± this

    def apply(self, X: Matrix) -> Matrix:
        """Float32 rows, as dense or sparse as they came."""
        with np.errstate(over="ignore"):
            if isinstance(X, np.ndarray):
                scaled = values = X.astype(np.float32)
                scaled -= self.shift
                factor, bound = self.factor, self.bound
            else:
                scaled = sparse.csr_array(X, dtype=np.float32, copy=True)
                if self.shift.any():
                    ones = sparse.csr_array(np.ones((X.shape[0], 1), np.float32))
                    scaled = scaled - ones @ sparse.csr_array(self.shift[None])
                values = scaled.data
                factor, bound = self.factor[scaled.indices], self.bound[scaled.indices]
            if self.kind == "tfidf":
                values[:] = np.sign(values) * np.log1p(np.abs(values))
            values *= factor
        np.maximum(np.minimum(values, bound, out=values), -bound, out=values)
        return unit_rows(scaled) if self.kind == "tfidf" else scaled


def default_scaling(problem: Problem) -> Scaling:
    """The scaling that suits the data, judged without labels."""
    return fit_scaling(problem, suitable_kind(problem))


def suitable_kind(problem: Problem) -> ScalingKind:
    sample = scale_sample(problem)
    measured = measured_columns(problem)
    if problem.image_shape or not measured.any():
        return "center"
    if not measured.all():
        return "standard"
    if sparse.issparse(sample):
        counts = (sample.data >= 0).all() and (sample.data % 1 == 0).all()
        rare = sample.nnz < 0.05 * np.prod(sample.shape)
        return "tfidf" if counts and rare else "center" if rare else "standard"
    # Many columns that span about the same range are one kind of reading (pixels, an
    # embedding), where a column that hardly varies should not be blown up.
    spans = sample.max(axis=0).astype(np.float64) - sample.min(axis=0)
    spans = spans[spans > 0]
    alike = len(spans) >= 16 and spans.max() < 3 * np.median(spans)
    return "center" if alike else "standard"


def fit_scaling(problem: Problem, kind: ScalingKind) -> Scaling:
    """After `center` or `standard`, the rows' total variance is 1."""
    n_columns = problem.X.shape[1]
    shift, factor = np.zeros(n_columns), np.ones(n_columns)
    reach = np.full(n_columns, np.inf)
    if kind != "none":
        sample = scale_sample(problem).astype(np.float64)
        filled = np.asarray((sample != 0).sum(axis=0)) / sample.shape[0]
        if kind == "tfidf":
            factor = 1 - np.log(filled + 1 / sample.shape[0])
        else:
            if kind == "standard" and not sparse.issparse(sample):
                sample, reach = _without_wild_cells(sample)
            mean = np.asarray(sample.mean(axis=0))
            if sparse.issparse(sample):
                variance = np.maximum(np.asarray((sample * sample).mean(axis=0)) - mean**2, 0)
                shift = np.where(filled > 0.5, mean, 0)
            else:
                variance, shift = sample.var(axis=0), mean
            variance[variance <= 1e-14 * mean**2] = 0  # rounding error in a constant column
            if kind == "standard":
                varying = measured_columns(problem) & (variance > 0)
                factor[varying] = variance[varying] ** -0.5
            factor /= np.sqrt(variance @ factor**2) or 1
    largest = np.finfo(np.float32).max
    parts = shift, factor.clip(max=largest), np.minimum(reach * factor, _LARGEST)
    return Scaling(kind, *(part.astype(np.float32) for part in parts))


def _without_wild_cells(sample: Array) -> tuple[Array, Array]:
    """The sample with cells such as a stray 9999 pulled in, and for columns that had any, how
    far from the middle a value may lie. One such cell would otherwise flatten its column."""
    low, high = np.quantile(sample[:: len(sample) // 2000 + 1], [0.01, 0.99], 0, method="nearest")
    middle, reach = (low + high) / 2, 2.5 * (high - low)
    reach[(reach == 0) | (np.abs(sample - middle).max(axis=0) <= reach)] = np.inf
    return sample.clip(middle - reach, middle + reach), reach


def measured_columns(problem: Problem) -> Array:
    return np.ones(problem.X.shape[1], bool) if problem.measured is None else problem.measured


def scale_sample(problem: Problem) -> Matrix:
    """Enough rows to judge the columns by."""
    X = problem.X
    width = X.nnz // X.shape[0] + 1 if sparse.issparse(X) else X.shape[1]
    most = max(1000, _SAMPLE_VALUES // width)
    return X[sample_rows(problem.n_rows, most, problem.rng("scaling"))]
