"""The best margin of a unit (w, b), between two bounds that are each checked directly."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import norm
from scipy.optimize import nnls

from perceptron_lab.theory.separability import Hyperplane, on_binding_rows
from spec.arrays import Floats


@dataclass
class Margin:
    achieved: float  # by a hyperplane that was found, so Novikoff's bound holds with it
    ceiling: float  # no hyperplane does better

    @property
    def is_best(self) -> bool:
        return self.ceiling <= self.achieved * 1.0001


def best_margin(Z: Floats, known: Hyperplane) -> Margin:
    """Z holds the rows y * (x, 1). The margin is the distance from 0 to their convex hull."""
    rows, v, shares = on_binding_rows(Z / np.abs(Z).max(), _nearest_to_origin)
    candidates = [u for u in (v, np.append(known.w, known.b)) if u.any()]
    achieved = max(float((Z @ (u / norm(u))).min()) for u in candidates)
    ceiling = norm(shares @ Z[rows]) / shares.sum() if shares.any() else np.inf
    return Margin(achieved, float(ceiling))


def _nearest_to_origin(Z: Floats) -> tuple[Floats, Floats]:
    target = np.append(np.zeros(Z.shape[1]), 1)
    try:
        shares = nnls(np.vstack([Z.T, np.ones(len(Z))]), target, maxiter=30 * len(Z))[0]
    except RuntimeError:  # it did not settle; the known hyperplane still gives a bound
        return np.zeros(Z.shape[1]), np.zeros(len(Z))
    # Summing the shares loses a small margin to cancellation; solving on their rows does not.
    support = Z[shares > 0]
    return np.linalg.lstsq(support, np.ones(len(support)))[0].astype(float), shares
