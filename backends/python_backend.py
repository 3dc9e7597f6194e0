"""The reference: Algorithms 1 and 2 in plain lists and loops, step for step with the blog's Java.

docs/backends.md shows which function is which Java method.
"""

from spec import EXTENSIONS, FORMS, RULES, Backend, Batch, Draws, Problem, Result, Training

Vector = list[float]


def dot(u: Vector, v: Vector) -> float:
    total = 0.0  # not `sum`, which compensates for rounding from Python 3.12 on
    for left, right in zip(u, v):
        total += left * right
    return total


class Primal:
    """Algorithm 1 keeps the hyperplane itself."""

    def __init__(self, problem: Problem) -> None:
        self.X: list[Vector] = problem.X.tolist()
        self.y: Vector = problem.y.tolist()
        self.steps: Vector = problem.steps.tolist()  # eta * y
        self.has_bias = problem.bias
        self.w: Vector = problem.w0.tolist()
        self.b = problem.b0

    def is_right(self, i: int) -> bool:
        return self.y[i] * (dot(self.w, self.X[i]) + self.b) > 0

    def update(self, i: int) -> Vector:
        for k, x in enumerate(self.X[i]):
            self.w[k] += self.steps[i] * x
        if self.has_bias:
            self.b += self.steps[i]
        return self.w

    def solution(self) -> tuple[Vector, float, None]:
        return self.w, self.b, None


class Dual:
    """Algorithm 2 keeps alpha: how far each row has moved the hyperplane."""

    def __init__(self, problem: Problem) -> None:
        self.X: list[Vector] = problem.X.tolist()
        self.y: Vector = problem.y.tolist()
        self.eta = problem.eta
        self.gram = gram_matrix(self.X) if problem.gram is None else problem.gram.tolist()
        self.alpha = [0.0] * len(self.y)
        self.b = 0.0

    def combine(self, column: Vector) -> float:
        return dot([alpha * y for alpha, y in zip(self.alpha, self.y)], column)

    def is_right(self, i: int) -> bool:
        return self.y[i] * (self.combine([row[i] for row in self.gram]) + self.b) > 0

    def update(self, i: int) -> Vector:
        self.alpha[i] += self.eta
        self.b += self.eta * self.y[i]
        return self.alpha

    def solution(self) -> tuple[Vector | None, float, Vector]:
        w = [self.combine(list(column)) for column in zip(*self.X)]
        return w or None, self.b, self.alpha  # a given Gram matrix has no columns of X


def gram_matrix(X: list[Vector]) -> list[Vector]:
    return [[dot(u, v) for v in X] for u in X]


def all_right(model: Primal | Dual, order: list[int]) -> bool:
    return all(model.is_right(i) for i in order)


def rows_to_visit(model: Primal | Dual, rule: str, order: list[int], draws: Draws) -> list[int]:
    """The rows that one epoch looks at."""
    if rule == "restart":
        return [next(i for i in order if not model.is_right(i))]
    if rule == "random":
        mistakes = [i for i in order if not model.is_right(i)]
        return [mistakes[draws.below(len(mistakes))]]
    if rule == "shuffle":
        draws.shuffle(order)
    return order


def train(problem: Problem, batch_size: int) -> Training:
    model = Primal(problem) if problem.form == "primal" else Dual(problem)
    order, draws = problem.order.tolist(), Draws(problem.seed)
    epochs = updates = 0
    while not all_right(model, order) and epochs < problem.max_epochs:
        epochs += 1
        for i in rows_to_visit(model, problem.rule, order, draws):
            if not model.is_right(i):
                state = model.update(i)
                updates += 1
                yield Batch.one(epochs, i, state, model.b)
    return Result(all_right(model, order), epochs, updates, *model.solution())


def bytes_needed(problem: Problem) -> int:
    """A float in a list takes 32 bytes, and the dual form holds its Gram matrix too."""
    gram_width = problem.n_rows if problem.form == "dual" else 0
    return 32 * problem.n_rows * (problem.n_features + gram_width)


backend = Backend("python", frozenset(FORMS + RULES + EXTENSIONS), train, None, bytes_needed)
