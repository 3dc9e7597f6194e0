"""The reference behind the protocol with every claim, written from docs/protocol.md."""

import sys

import backends
import spec

print("perceptron-protocol 1 primal dual sweep restart shuffle random gram weights no-bias")
sys.stdout.flush()
for line in sys.stdin:
    _, form, rule, n, d, eta, max_epochs, seed, bias = line.split()
    b0, *w0 = map(float, next(sys.stdin).split())
    rows = [list(map(float, next(sys.stdin).split())) for _ in range(int(n))]
    y, weights, X = [r[0] for r in rows], [r[1] for r in rows], [r[2:] for r in rows]
    settings = {"rule": rule, "eta": float(eta), "seed": int(seed), "max_epochs": int(max_epochs)}
    if form == "primal":
        problem = spec.Problem(X, y, w0=w0, b0=b0, weights=weights, bias=bias == "1", **settings)
    elif form == "dual":
        problem = spec.Problem(X, y, "dual", **settings)
    else:
        problem = spec.Problem(None, y, "dual", gram=X, **settings)
    run = backends.train(problem, "python", trace=True)
    for update in run.trace:
        print("update", update.epoch, update.row, update.b.hex(), *update.w or [update.alpha])
    vectors = [x for vector in (run.w, run.alpha) if vector is not None for x in vector]
    print("result", run.status, run.epochs, run.updates, run.b, *vectors, flush=True)
