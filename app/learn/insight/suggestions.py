"""Which rows to label next: those that would settle the most doubt about the rest."""

from collections.abc import Iterator

import numpy as np

from app.learn.geometry.graph import neighbor_graph
from app.learn.geometry.spectrum import graph_spectrum
from app.learn.matrices import squared_distances
from app.learn.problem import Array

_FEATURES = 128
_NOISE = 0.1  # of a label, beside a prior variance of 1
_LEAST_DOUBT = 0.03
_UNREACHED_URGENCY = 1000


def pick_rows(
    places: Array, is_labeled: Array, probabilities: Array | None, unreached: Array, count: int
) -> Iterator[tuple[int, str]]:
    """Unlabeled rows and the reason for each, best first.

    Labels are taken to be a Gaussian process on the neighbour graph. A row's worth is the
    variance its label would remove from doubtful rows, times the doubt about the row itself.
    Each pick then counts as labeled, which spreads the batch out.
    """
    open_rows = ~is_labeled
    if not open_rows.any():
        return
    rng = np.random.default_rng(0)
    spectrum = graph_spectrum(neighbor_graph(places, 10, "heat", rng), _FEATURES, rng)
    Z = spectrum.features().astype(np.float64)
    doubt = np.ones(len(Z))
    if probabilities is not None:
        ordered = np.sort(probabilities, axis=1)
        doubt = 1 + _LEAST_DOUBT - (ordered[:, -1] - ordered[:, -2])
    known = Z[is_labeled]
    covariance = np.linalg.inv(np.eye(Z.shape[1]) + known.T @ known / _NOISE)
    spread = (Z.T * doubt) @ Z
    links = Z @ covariance  # row i's covariance with row j is links[i] · Z[j]
    pulls = links @ spread
    unreached = unreached.copy()
    for _ in range(min(count, int(open_rows.sum()))):
        variance = np.vecdot(links, Z)
        worth = np.vecdot(pulls, links) / (variance + _NOISE) * doubt
        worth[unreached] *= _UNREACHED_URGENCY
        row = int(np.where(open_rows, worth, -np.inf).argmax())
        yield row, _reason(unreached[row], variance[row], probabilities is not None and doubt[row])
        open_rows[row] = False
        if unreached[row]:
            gaps = squared_distances(places, places[[row]])[:, 0]
            to_reached = squared_distances(places[[row]], places[~unreached]).min(initial=np.inf)
            group = unreached & (gaps <= to_reached / 4)
            unreached[group], doubt[group] = False, _LEAST_DOUBT
        doubt *= 1 - 0.5 * np.maximum(Z @ Z[row], 0) ** 2
        gain = links @ Z[row] / (variance[row] + _NOISE)
        pulls -= np.outer(gain, pulls[row])
        links -= np.outer(gain, links[row])


def _reason(unreached: bool, variance: float, doubt: float) -> str:
    if unreached:
        return "It is in a group that is far from every label."
    if doubt > 0.7:
        return "It lies between classes."
    if variance > 0.5:
        return "Few labels are near it."
    return "Its label would settle many similar rows."
