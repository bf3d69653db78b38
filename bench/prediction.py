"""The races of the default fit against tuned peers: loss, calibration and time."""

import statistics
import subprocess
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

import peers
from fitting import FLOOR, SHAPES
from library import (
    BUILD,
    THREADS,
    Matrix,
    Model,
    Results,
    Target,
    call,
    data_folder,
    extra_bytes,
    seconds,
)

KINDS = ["gaussian", "binomial", "poisson", "network"]
REGRESSIONS = ["gasoline", "tecator_fat", "cookie_fat", "mash_ethanol"]
REGRESSIONS += ["soil_nitrogen", "riboflavin", "permeability", "yeast"]
CLASSIFICATIONS = ["golub", "prostate", "alzheimer", "mayonnaise_soy"]


def lfm(kind: str, x: Matrix, y: Matrix, new: Matrix, regressors: int = 0) -> Matrix:
    """E[y|x], and for a Gaussian outcome the ends of the 90% and 99% intervals."""
    out = np.empty((len(new), 5 if kind in ("gaussian", "network") else 1), order="F")
    call("predict", KINDS.index(kind), regressors, x, y, new, out)
    return out


def read(name: str) -> tuple[Matrix, Matrix]:
    table = np.genfromtxt(data_folder() / "wide" / f"{name}.csv", delimiter=",", skip_header=1)
    return table[:, 1:], table[:, 0]


def ten_splits(units: Matrix) -> Iterator[Matrix]:
    """The rows that each split tests."""
    return (folds % 5 == f for folds in (units, units + units // 5) for f in range(5))


def tested(peer: peers.Peer, x: Matrix, y: Matrix) -> tuple[Matrix, Matrix]:
    """The outcomes of the ten splits, and the predictions for them."""
    tests = list(ten_splits(np.arange(len(x))))
    predictions = [peer(x[~test], y[~test], x[test]) for test in tests]
    return np.concatenate([y[test] for test in tests]), np.concatenate(predictions)


def loss(family: str, y: Matrix, predictions: Matrix) -> float:
    mean = predictions.reshape(len(y), -1)[:, 0]
    if family == "binomial":
        return float(-np.log(np.where(y == 1, mean, 1 - mean).clip(1e-15)).mean())
    if family == "poisson":
        return float(2 * (y * np.log(y / mean) - y + mean).mean())
    return float(np.square(y - mean).mean())


@cache
def peer_losses(family: str, name: str) -> dict[str, float]:
    with threadpool_limits(1):  # The matrices are small.
        rivals = peers.linear_peers(family).items()
        return {rival: loss(family, *tested(peer, *read(name))) for rival, peer in rivals}


def best_peer(family: str, name: str) -> tuple[float, str]:
    return min((value, rival) for rival, value in peer_losses(family, name).items())


def errors_picture() -> Results:
    """Each kind of peer at the best of its variants, over lfm."""
    kinds = {
        "ridge": ("glmnet 0", "ridge", "ridge, standardised"),
        "lasso": ("glmnet 1",),
        "PLS": ("pls", "pls, standardised"),
    }
    points = ""
    for name in REGRESSIONS + CLASSIFICATIONS:
        family = "gaussian" if name in REGRESSIONS else "binomial"
        ours = loss(family, *tested(partial(lfm, family), *read(name)))
        points += name.split("_")[0]
        for kind, variants in kinds.items():
            ratio = min(peer_losses(family, name)[variant] for variant in variants) / ours
            yield Target(f"Held-out loss of tuned {kind}", "lfm's", None, True), name, ratio
            points += f" {ratio}"
        points += "\n"
    script = f"""set terminal pngcairo size 860,380 font ",11"
    set output "{BUILD}/errors.png"
    $data << END\n{points}END
    set logscale y 2; set ytics (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10); set grid
    set xrange [-0.5:11.5]; set xtics rotate by 30 right; set key above
    set ylabel "held-out loss over lfm's"
    plot 1 lw 2 lc "black" t "lfm", $data u ($0-0.15):2 pt 7 ps 1.3 lc "#0072b2" t "ridge", \
      "" u 0:3:xtic(1) pt 5 ps 1.2 lc "#d55e00" t "lasso", \
      "" u ($0+0.15):4 pt 9 ps 1.5 lc "#009e73" t "PLS"
    """
    subprocess.run(["gnuplot"], input=script, text=True, check=True)


def regressions() -> Results:
    linear_ratios, network_ratios, points = [], [], ""
    for place, name in enumerate(REGRESSIONS):
        x, y = read(name)
        theirs, best = best_peer("gaussian", name)
        peer = peers.linear_peers("gaussian")[best]
        conformal = statistics.mean(
            peers.conformal_width(peer, x[~t], y[~t]) for t in ten_splits(np.arange(len(x)))
        )
        ours = {}
        points += f"{place} {name.split('_')[0]}"
        for kind in ("gaussian", "network"):
            truth, out = tested(partial(lfm, kind), x, y)
            ours[kind] = loss("gaussian", truth, out)
            for level, low, high in ((90, *out.T[1:3]), (99, *out.T[3:5])):
                covered = 100 * float(np.mean((low <= truth) & (truth <= high)))
                yield Target(f"Coverage at {level}%, {kind}", "", None, unit="%"), name, covered
                points += f" {covered}"
            width = float(np.mean(out[:, 2] - out[:, 1])) / conformal
            yield Target(f"Width at 90%, {kind}", "split conformal", None, True), name, width
        points += "\n"
        kernel = loss("gaussian", *tested(peers.kernel_ridge, x, y))
        linear_ratios.append(ours["gaussian"] / theirs)
        network_ratios.append(ours["network"] / kernel)
        case = f"{name}, {ours['gaussian']:.4g} against {theirs:.4g} by {best}"
        yield Target("Squared error", "the best peer", 1.1, True), case, linear_ratios[-1]
        case = f"{name}, {ours['network']:.4g}; kernel ridge {kernel:.4g}"
        ratio = ours["network"] / ours["gaussian"]
        yield Target("Network's squared error", "our linear fit", 1.05, True), case, ratio
    for target, ratios in (
        (Target("Squared error, geometric mean", "the best peer", 0.9, True), linear_ratios),
        (Target("Network, geometric mean", "kernel ridge", 0.65, True), network_ratios),
    ):
        yield target, "8 sets", statistics.geometric_mean(ratios)
    script = f"""set terminal pngcairo size 760,380 font ",10"
    set output "{BUILD}/calibration.png"
    $data << END\n{points}END
    set xrange [-0.5:7.5]; set yrange [84:101]; set ylabel "% of test rows covered"
    set key bottom right horizontal
    plot 90 lc "grey" notitle, 99 lc "grey" notitle, \
      $data u ($1-0.1):3:xtic(2) pt 7 lc 1 t "linear, 90%", $data u ($1+0.1):5 pt 5 lc 2 t \
      "network, 90%", $data u ($1-0.1):4 pt 6 lc 1 t "99%", $data u ($1+0.1):6 pt 4 lc 2 t "99%"
    """
    subprocess.run(["gnuplot"], input=script, text=True, check=True)


def classifications() -> Results:
    losses = []
    for name in CLASSIFICATIONS:
        x, y = read(name)
        theirs, best = best_peer("binomial", name)
        losses.append(loss("binomial", *tested(partial(lfm, "binomial"), x, y)))
        case = f"{name}, {losses[-1]:.3f} against {theirs:.3f} by {best}"
        yield Target("Log loss", "the best peer", None, True), case, losses[-1] / theirs
    yield Target("Mean log loss", "", 0.175, True, "nats"), "4 sets", statistics.mean(losses)

    x, y = read("mayonnaise_soy")
    claimed, measured = [], []
    for test in ten_splits(np.arange(len(x)) // 3):  # Each sample was scanned three times.
        out = np.empty((test.sum(), 1))
        claimed.append(call("predict", 1, 0, x[~test], y[~test], x[test], out))
        measured.append(loss("binomial", y[test], out))
    target = Target("The summary's held-out loss", "that on new samples", None, True)
    yield target, "mayonnaise_soy", sum(claimed) / sum(measured)


def counts() -> Results:
    table = np.genfromtxt(data_folder() / "chicago.csv", delimiter=",", skip_header=1)
    x, y = table[:, 2:], table[:, 1]
    for name, test in (
        ("the last quarter", np.arange(len(x)) >= len(x) - len(x) // 4),
        ("every fourth row", np.arange(len(x)) % 4 == 3),
    ):
        split = x[~test], y[~test], x[test]
        ours = loss("poisson", y[test], lfm("poisson", *split))
        theirs = min(loss("poisson", y[test], peers.glmnet("poisson", a, *split)) for a in (0, 1))
        case = f"{name}, {ours:.0f} against {theirs:.0f}"
        yield Target("Poisson deviance", "the better cv.glmnet", None, True), case, ours / theirs


def macro_ratio(panel: Matrix, series: int, horizon: int) -> float:
    """The root mean squared error over that of an autoregression on four lags."""
    target, others = panel[:, series], np.delete(panel, series, axis=1)
    errors = np.zeros(2)
    for origin in range(190, 714, 48):
        rows = np.arange(12, min(origin + 48, 714))
        train, test = rows <= origin - horizon, rows >= origin
        y = np.array([target[i + 1 : i + 1 + horizon].mean() for i in rows])
        lags = np.column_stack([target[rows - lag] for lag in range(4)])
        known = others[rows][:, np.isfinite(others[rows[train]]).sum(axis=0) > 60]
        centre, reach = np.nanmean(known[train], axis=0), 6 * np.nanstd(known[train], axis=0)
        x = np.hstack([lags, known.clip(centre - reach, centre + reach)])
        design = np.column_stack([lags, np.ones(len(rows))])
        theirs = design[test] @ np.linalg.lstsq(design[train], y[train])[0]
        ours = lfm("gaussian", x[train], y[train], x[test], 4)[:, 0]
        errors += np.square(np.array([ours, theirs]) - y[test]).sum(axis=1)
    return float(np.sqrt(errors[0] / errors[1]))


def macro() -> Results:
    path = data_folder() / "fred_md.csv"
    names = path.read_text().split("\n", 1)[0].split(",")[2:]
    panel = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 2:]
    ratios = [
        macro_ratio(panel, names.index(series), horizon)
        for series in ("INDPRO", "PAYEMS", "CPIAUCSL")
        for horizon in (1, 12)
    ]
    target = Target("Forecast error, geometric mean", "an autoregression", 0.99, True)
    yield target, " ".join(f"{r:.3f}" for r in ratios), statistics.geometric_mean(ratios)


def tuned_fit() -> Results:
    target = Target("Whole tuned fit, one thread", "one cv.glmnet lasso", 5)
    call("set_threads", 1)
    for name in REGRESSIONS + CLASSIFICATIONS:
        family = "gaussian" if name in REGRESSIONS else "binomial"
        x, y = read(name)
        test = next(ten_splits(np.arange(len(x))))
        x, y, new = x[~test], y[~test], x[test]
        theirs = min(peers.timed_glmnet(family, 1, x, y, new)[0] for _ in range(3))
        yield target, name, theirs / seconds(lfm, family, x, y, new[:0])
    call("set_threads", THREADS)


def large_fit() -> Results:
    for n, k in SHAPES:
        model = Model.random(k, 8)
        x = model.draw(n)
        y = (x - model.mean) @ model.weights() @ model.alpha + x[:, :5].sum(axis=1)
        y += np.random.default_rng(0).standard_normal(n)
        work = partial(lfm, "gaussian", x, y, x[:0])
        ratio = seconds(work) / seconds(call, "fit", x, -1, FLOOR)
        yield Target("Whole tuned fit, large", "our fit_factors", 10, True), f"{n} x {k}", ratio
        yield Target("Memory of that fit", "X", None, True), "", extra_bytes(work) / x.nbytes


def each(x: Matrix, y: Matrix, new: Matrix) -> Matrix:
    out = np.empty((len(new), y.shape[1]), order="F")
    call("predict_each", x, y, new, out)
    return out


def several_outcomes() -> Results:
    for name, outcomes in (("tecator_all", 3), ("cookie_all", 4)):
        rest, first = read(name)
        x, y = rest[:, outcomes - 1 :], np.column_stack([first, rest[:, : outcomes - 1]])
        truth, together = tested(each, x, y)
        for c in range(outcomes):
            alone = loss("gaussian", *tested(partial(lfm, "gaussian"), x, y[:, c]))
            ratio = loss("gaussian", truth[:, c], together[:, c]) / alone
            yield Target("Squared error of fit_each", "separate fits", None, True), name, ratio


def many_outcomes() -> Results:
    model = Model.random(20_000, 8)
    x, rng = model.draw(600), np.random.default_rng(0)
    y = x @ model.weights() @ rng.standard_normal((8, 20)) + x[:, :20]
    y += rng.standard_normal(y.shape)
    ratio = seconds(each, x, y, x[:0]) / seconds(lfm, "gaussian", x, y[:, 0], x[:0])
    yield Target("20 outcomes", "one", 5, True), "600 x 20,000", ratio


def one_gap() -> Results:
    sets = {name: read(name) for name in REGRESSIONS if (data_folder() / "wide").exists()}
    for n, k in ((600, 20_000), (20_000, 300)):
        model = Model.random(k, 8)
        x = model.draw(n)
        y = x @ model.weights() @ model.alpha + x[:, 0]
        sets[f"{n} x {k}"] = x, y + np.random.default_rng(0).standard_normal(n)
    for name, (x, y) in sets.items():
        whole = seconds(lfm, "gaussian", x, y, x[:0])
        x[5, 7] = np.nan
        ratio = seconds(lfm, "gaussian", x, y, x[:0]) / whole
        yield Target("Whole tuned fit, one NaN", "the same without it", 1.5, True), name, ratio


def classes() -> Results:
    rest, oils = read("mayonnaise_all")
    x, losses, times = rest[:, 1:], np.zeros(2), np.zeros(2)
    call("set_threads", 1)
    for test in ten_splits(rest[:, 0].astype(int)):
        split, ours = (x[~test], oils[~test], x[test]), np.empty((test.sum(), 6), order="F")
        answer = peers.timed_glmnet("multinomial", 1, *split)
        times += seconds(call, "predict_classes", *split, ours, pause=0), answer[0]
        for side, p in enumerate((ours, answer[1:].reshape(ours.shape, order="F"))):
            losses[side] -= np.log(p[np.arange(len(p)), oils[test].astype(int)]).sum() / 2 / len(x)
    call("set_threads", THREADS)
    case = f"mayonnaise_all, against {losses[1]:.3f} by cv.glmnet"
    yield Target("Log loss, six classes", "", 0.08, True, "nats"), case, losses[0]
    yield Target("Classes, one thread", "multinomial cv.glmnet", 5), "", times[1] / times[0]


NEED_REAL_DATA = (
    regressions,
    classifications,
    errors_picture,
    classes,
    several_outcomes,
    counts,
    macro,
    tuned_fit,
)
