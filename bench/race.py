"""Races lfm against its peers on the same arrays and threads, and prints the ratios."""

import argparse
import statistics

from threadpoolctl import threadpool_info, threadpool_limits

import accuracy
import fitting
import prediction
import programs
import risk
import scoring
from library import THREADS, Target, call, data_folder

RACES = {
    race.__name__: race
    for race in (
        *(fitting.strong, fitting.weak, fitting.real, fitting.missing),
        *(
            *prediction.NEED_REAL_DATA,
            prediction.large_fit,
            prediction.many_outcomes,
            prediction.one_gap,
        ),
        accuracy.accuracy,
        *(risk.portfolios, risk.covariance),
        *(scoring.scores, scoring.fitted_shapes, scoring.every_d, scoring.one_row),
        *(scoring.lemmas, scoring.decisions),
        *(
            fitting.memory,
            fitting.threads,
            fitting.others,
            fitting.sparse_fit,
            fitting.network,
            scoring.partitions,
        ),
        *(programs.streaming, programs.ranks, programs.analyze, programs.compiling),
        programs.scaling,
    )
}


def print_table(results: dict[Target, list[float]]) -> None:
    print("\n| Work | Against | Measure | Worst | Median | Best | Target | Cases met |")
    print("| --- " * 8 + "|")
    for target, ratios in results.items():
        ratios.sort(reverse=target.is_cost)
        measure = target.unit or ("times as much" if target.is_cost else "times as fast")
        goal, met = "", ""
        if (bound := target.bound) is not None:
            goal = f"{bound} or {'less' if target.is_cost else 'more'}"
            hits = sum(r <= bound if target.is_cost else r >= bound for r in ratios)
            met = f"{hits} of {len(ratios)}"
        figures = (f"{r:.3g}" for r in (ratios[0], statistics.median(ratios), ratios[-1]))
        print("|", " | ".join([target.work, target.against, measure, *figures, goal, met]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vector-bytes", type=int, help="force the kernels of 32 or 16 bytes")
    parser.add_argument("races", nargs="*", help=f"any of {', '.join(RACES)}; by default all")
    arguments = parser.parse_args()
    names = arguments.races or list(RACES)
    if unknown := set(names) - set(RACES):
        parser.error(f"no such race: {', '.join(unknown)}")
    threadpool_limits(THREADS)
    call("set_threads", THREADS)
    print("vectors of", int(call("limit_vectors", arguments.vector_bytes or 64)), "bytes")
    for pool in threadpool_info():
        print(
            *(
                pool.get(key, "")
                for key in ("internal_api", "version", "architecture", "num_threads")
            )
        )
    results: dict[Target, list[float]] = {}
    for name in names:
        needs_data = RACES[name] in (
            fitting.real,
            accuracy.accuracy,
            risk.portfolios,
            *prediction.NEED_REAL_DATA,
        )
        if needs_data and not (data_folder() / "peers.json").exists():
            print(f"{name} is skipped: LFM_DATA_DIR does not name the real data sets")
            continue
        for target, case, ratio in RACES[name]():
            print(f"{target.work} / {target.against}: {case}: {ratio:.3g}", flush=True)
            results.setdefault(target, []).append(ratio)
    print_table(results)


if __name__ == "__main__":
    main()
