"""More than two classes: one problem per class, against the rest."""

import numpy as np

from spec import Problem
from spec.arrays import Floats, Indices


def one_against_rest(
    problem: Problem, labels: Indices, n_classes: int, class_weights: Floats | None = None
) -> list[Problem]:
    """Problems on the rows of `problem`, for labels that number the classes from 0.

    Two classes make one problem, with class 1 positive. With more, "the rest" has class weight 1.
    """
    problems = []
    for positive in [1] if n_classes == 2 else range(n_classes):
        is_positive, weights = labels == positive, problem.weights
        if class_weights is not None:
            rest = class_weights[0] if n_classes == 2 else 1.0
            by_class = np.where(is_positive, class_weights[positive], rest)
            weights = by_class if weights is None else by_class * weights
        problems.append(problem.replace(y=is_positive.view(np.int8) * 2 - 1, weights=weights))
    return problems
