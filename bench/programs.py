"""The races of whole programs."""

import csv
import os
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from library import BUILD, Model, Results, Target, call, seconds

ROOT = Path(__file__).parent.parent


def run(*command: object, **environment: str) -> str:
    return subprocess.check_output(
        [str(word) for word in command], env=os.environ | environment, text=True
    )


def streaming() -> Results:
    k, block = 2000, 25_000
    model = Model.random(k, 8)
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        path = Path(folder) / "rows.bin"
        with path.open("wb") as out:
            for part in range(25):
                model.draw(block + part).tofile(out)
        os.sync()

        def read(from_disk: bool) -> None:
            buffer = bytearray(16_000_000)
            with path.open("rb", buffering=0) as file:
                if from_disk:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                while file.readinto(buffer):
                    pass

        # The limit on allocated memory makes a fit that needs more fail.
        fit = partial(run, "prlimit", f"--data={2**27}", BUILD / "examples/stream_file", path, k, 8)
        passes = int(re.findall(r"(\d+) passes", fit())[0])
        name = f"{path.stat().st_size / 1e9:.1f} GB"
        yield Target("Streamed fit", "", 8, True, "passes"), name, passes
        with path.open("rb") as file:
            buffered = partial(call, "fit_by_reading", file.fileno(), k, 8)
            for how, work, from_disk in (
                ("from disk", partial(buffered, 1), True),
                ("mapped from the page cache", fit, False),
                ("copied from the page cache", partial(buffered, 0), False),
            ):
                read(from_disk)
                reading = passes * seconds(read, from_disk)
                target = Target(f"Streamed fit, {how}", "reading as often", 1.5, True)
                yield target, name, seconds(work) / reading


def ranks() -> Results:
    local = {
        "OMP_NUM_THREADS": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
        "OMPI_MCA_oob_tcp_if_include": "127.0.0.1/8",
        "OMPI_MCA_plm": "isolated",
    }
    one, two = (float(run("mpirun", "-n", n, BUILD / "bench/ranks", **local)) for n in (1, 2))
    yield Target("Two MPI ranks", "one rank", 1.6), "40000 x 1000, d = 32", one / two


def analyze() -> Results:
    x = Model.random(1000, 8).draw(54_000)
    with tempfile.TemporaryDirectory(dir=BUILD) as directory:
        path = Path(directory) / "rows.csv"
        header = ",".join(f"x{j}" for j in range(1000))
        np.savetxt(path, x, fmt="%.6f", delimiter=",", header=header, comments="")
        ours = seconds(run, BUILD / "examples/analyze", path, "--outcome", "x0", "--factors", 8)
        theirs = seconds(partial(np.loadtxt, path, delimiter=",", skiprows=1))
        name = f"{path.stat().st_size / 1e6:.0f} MB, {ours:.1f} s"
        yield Target("All of analyze", "NumPy's loadtxt alone", None, True), name, ours / theirs


def compiling() -> Results:
    readme = (ROOT / "README.md").read_text()
    (BUILD / "readme.cpp").write_text(readme.split("```cpp")[1].split("```")[0])
    flags = ["-std=c++23", "-O2", "-fopenmp", f"-I{ROOT}/include", "-I/usr/include/eigen3", "-c"]
    for name, limit, *source in (
        ("closed forms", 15, ROOT / "bench/compile_closed_forms.cpp"),
        ("fit", 40, ROOT / "bench/compile_fit.cpp"),
        ("the README's program, lfm::compiled", 6, "-DLFM_COMPILED", BUILD / "readme.cpp"),
    ):
        took = seconds(run, "g++", *flags, *source, "-o", BUILD / "timed.o")
        yield Target(f"Compiling {name}", "", limit, True, "seconds"), "g++", took


def scaling() -> Results:
    output = run(BUILD / "bench/scaling", "--benchmark_format=csv", "--benchmark_min_time=0.1")
    curves: dict[str, dict[int, float]] = {}
    for row in csv.DictReader(output.splitlines()):
        if match := re.fullmatch(r"(\w+)/(\d+)/real_time", row["name"]):
            curves.setdefault(match[1].replace("_", " "), {})[int(match[2])] = float(
                row["real_time"]
            )
    script = f'set terminal pngcairo size 700,480 font ",11"\nset output "{BUILD}/scaling.png"\n'
    script += 'set logscale xy\nset grid\nset key top left\nset xlabel "covariates k"\n'
    script += 'set ylabel "milliseconds"\nset format x "10^{%T}"\nplot '
    script += ", ".join(f'"-" with linespoints lw 2 pt 7 title "{name}"' for name in curves) + "\n"
    for name, curve in curves.items():
        script += "".join(f"{k} {ms}\n" for k, ms in curve.items()) + "e\n"
        power = np.log(curve[10**7] / curve[10**5]) / np.log(100)
        yield (
            Target("Growth of the time with k", "", None, True, "power of k"),
            name,
            power,
        )
    subprocess.run(["gnuplot"], input=script, text=True, check=True)
