"""The races of the estimators."""

import json
import subprocess
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.decomposition import FactorAnalysis, TruncatedSVD
from sklearn.neural_network import MLPRegressor

from library import (
    THREADS,
    Matrix,
    Model,
    Results,
    Target,
    call,
    data_folder,
    extra_bytes,
    layouts,
    seconds,
    with_missing,
)

FLOOR = 1e-6
SHAPES = [(600, 100_000), (30_000, 1_000)]


def log_likelihood(x: Matrix, peer: FactorAnalysis) -> float:
    """The peer's own `score` forms a k x k matrix."""
    d = peer.components_.shape[0]
    model = Model(peer.components_.T, peer.noise_variance_, peer.mean_, np.zeros(d))
    centred = x - model.mean
    b = centred @ (model.loadings / model.noise[:, None])
    distances = np.einsum("ij,ij,j->i", centred, centred, 1 / model.noise)
    distances -= ((b @ model.covariance()) * b).sum(axis=1)
    volume = np.log(2 * np.pi * model.noise).sum() - np.linalg.slogdet(model.covariance())[1]
    return float(-(volume + distances.mean()) / 2)


def against_scikit_learn(target: Target, x: Matrix, d: int, every_layout: bool = True) -> Results:
    for name, rows in list(layouts(x))[:: 1 if every_layout else 3]:
        peer = FactorAnalysis(d)
        theirs = seconds(peer.fit, rows, repeats=1)
        if call("fit", rows, d, FLOOR) < log_likelihood(rows.astype(np.float64), peer) - 1e-3:
            raise AssertionError(f"lfm's likelihood is lower on {name}")
        yield target, f"{name}, d = {d}", theirs / seconds(call, "fit", rows, d, FLOOR, repeats=3)


def strong() -> Results:
    target = Target("Fit, strong factors", "scikit-learn", 20)
    for n, k in SHAPES:
        yield from against_scikit_learn(target, Model.random(k, 8).draw(n), 8)
    for n, k, d in [(1237, 21_011, 3), (9001, 3001, 16), (250_007, 103, 5)]:
        yield from against_scikit_learn(target, Model.random(k, d).draw(n), d, False)


def weak() -> Results:
    x = Model.random(20_000, 8, weak=True).draw(500)
    yield from against_scikit_learn(Target("Fit, weak factors", "scikit-learn", 8), x, 8)


def scikit_learn_to(goal: float, x: Matrix, d: int) -> float:
    """Its best time to within 1e-4 of `goal`, or of its own maximum if that is lower."""
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    goal += np.log(x.std(axis=0)).sum()
    times = []
    for method in ("lapack", "randomized"):
        long_run = FactorAnalysis(d, tol=1e-5, max_iter=300, svd_method=method).fit(z)
        path = np.array(long_run.loglike_) / len(x)
        iterations = 1 + int(np.argmax(path >= min(goal, path.max()) - 1e-4))
        times.append(
            seconds(
                FactorAnalysis(d, tol=0, max_iter=iterations, svd_method=method).fit, z, repeats=3
            )
        )
    return min(times)


def factanal_seconds(path: Path, facts: dict[str, object], d: int) -> float:
    """Infinite where it fails."""
    script = """a <- commandArgs(TRUE); x <- na.omit(read.csv(a[1])); d <- as.integer(a[2])
    x <- as.matrix(x[, !names(x) %in% c("date", a[3])])
    f <- if (a[4] == "rows") function() factanal(x, d, rotation = "none") else
      function() factanal(covmat = x, factors = d, n.obs = 145, rotation = "none")
    time <- function() { start <- Sys.time(); f(); as.numeric(Sys.time() - start) }
    cat(tryCatch(min(replicate(5, time())), error = function(e) "inf"))"""
    arguments = [str(value) for value in (path, d, facts["outcome"], facts["kind"])]
    return float(subprocess.check_output(["Rscript", "-", *arguments], input=script, text=True))


def real() -> Results:
    folder = data_folder()
    warnings.simplefilter("ignore")
    target = Target("Fit, real data sets", "the faster of R and scikit-learn", 8)
    from_one_start = Target("The same from one start, as the peers", target.against, None)
    for name, facts in json.loads((folder / "peers.json").read_text())["sets"].items():
        path = folder / facts["file"]
        header = path.read_text().split("\n", 1)[0].split(",")
        table = np.genfromtxt(path, delimiter=",", skip_header=1)
        table = table[~np.isnan(table[:, [h != "date" for h in header]]).any(axis=1)]
        x = np.ascontiguousarray(table[:, [h not in facts["not_covariates"] for h in header]])
        for d in facts["d"]:
            rows, ours = x, partial(call, "fit", x, d)
            if facts["kind"] == "covariance":
                ours = partial(call, "fit_covariance", x, facts["n"], d)
                noise = np.random.default_rng(0).standard_normal((facts["n"], len(x)))
                rows = (
                    np.linalg.qr(noise - noise.mean(axis=0))[0]
                    @ np.linalg.cholesky(x * facts["n"]).T
                )
            r = factanal_seconds(path, facts, d) if facts["k"] < min(facts["n"], 200) else np.inf
            python = scikit_learn_to(ours(FLOOR), rows, d)
            for starts, line in ((1, from_one_start), (0, target)):
                call("set_starts", starts)
                ratio = min(r / seconds(ours, 0.005), python / seconds(ours, FLOOR))
                yield line, f"{name}, d = {d}", ratio


def missing() -> Results:
    target = Target("Fit, 5% missing", "our complete fit", 3, is_cost=True)
    for n, k in SHAPES:
        for name, x in layouts(Model.random(k, 8).draw(n)):
            incomplete = seconds(call, "fit", with_missing(x, 0.05), 8, FLOOR, repeats=2)
            yield target, name, incomplete / seconds(call, "fit", x, 8, FLOOR, repeats=3)


def memory() -> Results:
    target = Target("Memory of a fit", "(n + k) d doubles", None, is_cost=True)
    for n, k in SHAPES:
        for name, x in layouts(Model.random(k, 8).draw(n)):
            yield target, name, extra_bytes(partial(call, "fit", x, 8, FLOOR)) / ((n + k) * 64)

    x = Model.random(1_000_000, 3).draw(30)
    extra = extra_bytes(partial(call, "fit", x, 3, FLOOR))
    yield Target("Memory of a 30 x 10^6 fit", "the size of X", 1, True), "d = 3", extra / x.nbytes

    k = 10_000_000
    model = Model.random(k, 8)
    row = model.draw(1)[0]

    def use() -> None:
        model.hand_over()
        call("score_one_row", row, 1)
        call("audit_own_map")

    Model.random(9, 8).hand_over()
    target = Target("Memory to construct, score and audit", "the loadings", 4, is_cost=True)
    yield target, f"k = {k}", extra_bytes(use) / model.loadings.nbytes
    Model.random(9, 8).hand_over()


def threads() -> Results:
    target = Target("Two threads", "one thread", 1.6)
    model = Model.random(1000, 32)
    x = model.draw(30_000)
    small = Model.random(20, 3)
    for name, known, arguments in [
        ("fit, d = 32", model, ("fit", x, 32, FLOOR)),
        ("fit, 5% missing", model, ("fit", with_missing(x[:8000], 0.05), 32, FLOOR)),
        ("scores, d = 32", model, ("scores", x)),
        ("log density, d = 32", model, ("log_density", x)),
        ("simulation", model, ("simulate", 20_000)),
        ("Poisson decisions", small, ("decide_poisson", small.draw(100_000))),
    ]:
        known.hand_over()
        call("set_threads", 1)
        alone = seconds(call, *arguments)
        call("set_threads", 2)
        yield target, name, alone / seconds(call, *arguments)
    call("set_threads", THREADS)


def others() -> Results:
    model = Model.random(1000, 8)
    x = model.draw(30_000)
    model.hand_over()
    yield (
        Target("Simulation", "NumPy", None),
        "30000 x 1000",
        seconds(model.draw, 30_000) / seconds(call, "simulate", 30_000),
    )
    for rows in (x, Model.random(100_000, 8).draw(600)):
        ratio = seconds(call, "fit", rows, -1, FLOOR) / seconds(call, "fit", rows, 8, FLOOR)
        yield (
            Target("Fit that chooses d", "our fit with d given", None, True),
            str(rows.shape),
            ratio,
        )


def sparse_fit() -> Results:
    rng = np.random.default_rng(0)
    for n, k, each in ((100_000, 20_000, 100), (5_000, 200_000, 1_000), (400_000, 2_000, 20)):
        topics = rng.integers(0, 9, n)[:, None] * (k // 9) + rng.integers(0, k // 9, (n, each))
        entries = (np.repeat(np.arange(n), each), topics.ravel())
        counts = sparse.csr_matrix((np.ones(n * each), entries), (n, k))
        ours = seconds(call, "fit_sparse", counts.indptr, counts.indices, counts.data, k, 8)
        target = Target("Fit, sparse", "scikit-learn's TruncatedSVD", 4)
        yield target, f"{n} x {k}, {each} a row", seconds(TruncatedSVD(8).fit, counts) / ours


def network() -> Results:
    """The peer is given the true model's scores, and its predictions include computing them."""
    for k in (30, 1000):
        model = Model.random(k, 3)
        x, weights = model.draw(22_000), model.weights()
        z = (x - model.mean) @ weights
        y = np.abs(z[:, 0]) + np.sin(2 * z[:, 1])
        y += 0.3 * np.random.default_rng(0).standard_normal(len(z))
        peer = MLPRegressor(
            hidden_layer_sizes=(32,), activation="tanh", early_stopping=True, random_state=0
        )
        theirs = seconds(peer.fit, z[2000:], y[2000:])
        ratio = theirs / seconds(call, "fit_network", x[2000:], y[2000:], 3)
        test = partial(call, "test_network", x[:2000], y[:2000])
        error = np.square(peer.predict(z[:2000]) - y[:2000]).mean()
        case = f"k = {k}, test error {test():.4f} against {error:.4f}"
        yield Target("Network fit", "scikit-learn's MLPRegressor", 5), case, ratio
        forward = seconds(peer.predict, z[:2000]) + seconds(np.matmul, x[:2000], weights)
        target = Target("Network predictions", "MLPRegressor's forward pass", 10, True)
        yield target, f"k = {k}", seconds(test) / forward
