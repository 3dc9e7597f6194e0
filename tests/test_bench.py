"""`perceptron bench`. No test here depends on a time."""

from perceptron_lab.bench import workloads


def test_a_ratio_is_given_only_for_identical_results(perceptron, faulty):
    names = f"numba,{faulty('EtaMissingFromAlpha')},{faulty('BiasSteppedPerFeature')}"
    done = perceptron("bench", "example1", "--backend", names, "--json")
    timings = done.json["workloads"][0]["timings"]
    assert [timing["speedup"] is not None for timing in timings] == [True, True, False]
    assert done.status == 1


def test_a_seed_decides_the_drawn_shapes():
    first, again, other = ([w.name for w in workloads.drawn(seed, False)] for seed in (1, 1, 2))
    assert first == again and len(first) == 40 and not set(first) & set(other)


def test_drawn_shapes_are_timed(perceptron, monkeypatch):
    monkeypatch.setattr("perceptron_lab.bench.SECONDS_A_WORKLOAD", 0)
    done = perceptron("bench", "--draw", 0, "--quick", "--backend", "numba", "--json")
    assert [w["name"] for w in done.json["workloads"]] == [w.name for w in workloads.drawn(0, True)]
    assert done.status == 0 and list(done.json["dense_geometric_mean"]) == ["numba"]


def test_a_file_cannot_be_drawn(perceptron):
    assert perceptron("bench", "example1", "--draw", 1).is_refusal("DATA or --draw")
