#!/usr/bin/env python3
"""Measure how well wmpredict predicts runs that it has not seen: the tables of docs/accuracy.md.

Traces are recorded once, into BUILD/accuracy. With --quick the applications are only those with stored traces,
the other sets are smaller, and the exit status says whether all meet their bounds.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
MIB = 1 << 20
APPLICATIONS = ["lj_strong", "lmp_pppm", "eam_weak", "hypre_amg", "qe_scf"]
UNSEEN = ["gmx_water"]  # The engine was not tuned on the truth of these.
SMALL_SIZES = {"lj_strong": [20, 28, 37], "hypre_amg": [32, 45, 60]}
TARGET_RANKS = 65_536
LAUNCHER = ("mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader --mca pml ob1 "
            "--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1").split()
PLANTED_RUNS = [(2, 1_000_000, 1), (4, 1_000_000, 2), (4, 4_000_000, 1), (6, 2_000_000, 1), (8, 4_000_000, 4),
                (12, 1_000_000, 1), (16, 4_000_000, 1), (24, 2_000_000, 2), (32, 4_000_000, 1)]
TRUTH_COLUMNS = {"heap": "heap_max_bytes", "resident": "rss_max_bytes"}


@dataclass
class Check:
    case: str
    figure: str
    ranks: int
    truth: float
    bytes: float
    low: float
    high: float

    def error(self) -> float:
        return self.bytes / self.truth - 1

    def covered(self) -> bool:
        return self.low <= self.truth <= self.high

    def half_width(self) -> float:
        return (self.high - self.low) / 2 / self.bytes


@dataclass
class Summary:
    median_error: float
    worst_error: float
    coverage: float
    half_width: float


def output_of(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed: {result.stderr}")
    return result.stdout


def rows_of(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def predict(inputs: list[Path], case: str, truths: dict[int, dict[str, float]], *options: str) -> list[Check]:
    checks = []
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "model.yaml"
        output_of("wmpredict", "fit", *inputs, "-o", model)
        for ranks, figures in truths.items():
            # Each truth was measured on one node.
            layout = ["--ranks-per-node", ranks] if inputs[0].suffix == ".wm" else []
            answer = json.loads(output_of("wmpredict", "extrapolate", "--model", model, "--cores", ranks,
                                          "--system", "as-traced", "--json", *layout, *options))
            checks += [Check(case, figure, ranks, truth, **answer[figure]) for figure, truth in figures.items()]
    return checks


def large_runs(workload: str) -> list[dict[str, str]]:
    rows = rows_of(HERE / "workloads/truth.csv")
    return [row for row in rows if row["workload"] == workload and int(row["ranks"]) >= 128]


def truths_of(workload: str, figures: list[str]) -> dict[int, dict[str, float]]:
    return {int(row["ranks"]): {figure: float(row[TRUTH_COLUMNS[figure]]) for figure in figures}
            for row in large_runs(workload)}


def record(workload: str, directory: Path, ranks: str, size: str = "") -> None:
    subprocess.run([str(HERE / "record"), workload, str(directory), *ranks.split()],
                   env=dict(os.environ, SIZE=size), check=True)


def check_application(workload: str, directory: Path) -> list[Check]:
    return predict(sorted(directory.glob("*.wm")), workload, truths_of(workload, ["heap", "resident"]))


def check_small_problems(workload: str, directory: Path) -> list[Check]:
    for size in SMALL_SIZES[workload]:
        record(workload, directory, "2 4 8 12 16", str(size))
    edge = large_runs(workload)[0]["size"]
    return predict(sorted(directory.glob("*.wm")), workload, truths_of(workload, ["heap"]),
                   "--param", f"edge={edge}")


def check_series(path: Path) -> list[Check]:
    last = rows_of(path)[-1]
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / path.name
        table.write_text("\n".join(path.read_text().splitlines()[:-2]))
        return predict([table], path.stem, {int(last["ranks"]): {"resident": float(last["peak_mib"]) * MIB}})


def planted_laws(ranks: int, cells: float, threads: int) -> dict[str, float]:
    """What each function of tests/programs/planted.c holds on rank 0."""
    return {"read_constants": 3 * MIB, "own_cells": 8 * cells / ranks, "build_halo": 48 * (cells / ranks) ** (2 / 3),
            "stage_reduction": 4096 * math.ceil(math.log2(ranks)), "thread_scratch": threads * MIB / 4,
            "list_offsets": 56 * ranks, "connect_peer": 200 * ranks, "plan_routes": 8 * ranks * ranks}


def report_planted(build: Path, runs: list[tuple[int, int, int]]) -> float:
    """Takes runs as (ranks, cells, threads), and returns the worst error."""
    largest = max(cells for _, cells, _ in runs)
    targets = {"The same problem": (largest, 1), "100,000 times the problem": (largest * 100_000, 1),
               "16 threads": (largest, 16)}
    errors: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (ranks, cells, threads) in enumerate(runs):
            output_of("wmpredict", "trace", "-o", f"{scratch}/{number}.wm", "--param", f"cells={cells}", "--",
                      *LAUNCHER, "-x", f"OMP_NUM_THREADS={threads}", "-np", ranks,
                      build / "tests/programs/planted", cells, "table")
        output_of("wmpredict", "fit", *Path(scratch).glob("*.wm"), "-o", f"{scratch}/model.yaml")
        for cells, threads in targets.values():
            answer = json.loads(output_of(
                "wmpredict", "extrapolate", "--model", f"{scratch}/model.yaml", "--cores", TARGET_RANKS * threads,
                "--threads-per-rank", threads, "--param", f"cells={cells}", "--system", "as-traced", "--json"))
            for name, truth in planted_laws(TARGET_RANKS, cells, threads).items():
                predicted = sum(part["bytes"] for part in answer["components"] if name in part["name"])
                errors.setdefault(name, []).append(predicted / truth - 1)
    print(f"\n## Planted laws at {TARGET_RANKS:,} ranks\n")
    print(f"| Component | {' | '.join(targets)} |\n| --- |{' ---: |' * len(targets)}")
    for name, row in errors.items():
        print(f"| {name} | {' | '.join(f'{error:+.2%}' for error in row)} |")
    return max(abs(error) for row in errors.values() for error in row)


def report(title: str, checks: list[Check]) -> Summary:
    print(f"\n## {title}\n")
    print("| Case | Figure | Ranks | Measured, MiB | Predicted | 90% interval | Error |")
    print("| --- | --- | ---: | ---: | ---: | --- | ---: |")
    for check in checks:
        print(f"| {check.case} | {check.figure} | {check.ranks:,} | {check.truth / MIB:,.1f} | "
              f"{check.bytes / MIB:,.1f} | {check.low / MIB:,.1f} to {check.high / MIB:,.1f}"
              f"{'' if check.covered() else ', missed'} | {check.error():+.1%} |")
    errors = [abs(check.error()) for check in checks]
    inside = sum(check.covered() for check in checks)
    summary = Summary(median(errors), max(errors), inside / len(checks),
                      median(check.half_width() for check in checks))
    print(f"\nMedian error {summary.median_error:.1%}, worst {summary.worst_error:.1%}; {inside} of {len(checks)} "
          f"inside the interval; median half-width {summary.half_width:.1%}.", flush=True)
    return summary


def report_synthetic(build: Path, programs: int) -> list[float]:
    print(f"\n## {programs:,} synthetic programs\n")
    print("| Fitted from | Inside the interval | Median error | Median half-width |")
    print("| --- | ---: | ---: | ---: |")
    coverages = []
    for line in output_of(build / "tests/coverage", programs).splitlines():
        name, _, coverage, _, error, _, half_width = line.split()
        print(f"| {name} | {float(coverage):.1%} | {float(error):.1%} | {float(half_width):.1%} |")
        coverages.append(float(coverage))
    return coverages


def report_series() -> Summary:
    return report("Published series", [check for path in sorted(HERE.glob("series/*.csv"))
                                       for check in check_series(path)])


def run_quick(build: Path) -> bool:
    stored = report("Stored traces", [check for directory in sorted(HERE.glob("traces/*"))
                                      for check in check_application(directory.name, directory)])
    series = report_series()
    planted_error = report_planted(build, PLANTED_RUNS[:-2])
    coverages = report_synthetic(build, 200)
    return (stored.worst_error <= 0.2 and stored.coverage >= 0.8 and planted_error <= 0.02
            and series.median_error <= 0.1 and series.coverage >= 5 / 6 and series.half_width <= 0.5
            and all(0.85 <= coverage <= 0.97 for coverage in coverages))


def run_all(build: Path) -> None:
    traces = build / "accuracy"
    for workload in APPLICATIONS + UNSEEN:
        record(workload, traces / workload, "2 4 8 12 16 24 32")
    report("Five applications", [check for name in APPLICATIONS for check in check_application(name, traces / name)])
    report("Unseen applications", [check for name in UNSEEN for check in check_application(name, traces / name)])
    report("Small problems", [check for name in SMALL_SIZES
                              for check in check_small_problems(name, traces / f"{name}-small")])
    report_planted(build, PLANTED_RUNS)
    report_series()
    report_synthetic(build, 1000)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="a build of the `test` preset")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    os.environ["PATH"] = f"{build / 'bin'}{os.pathsep}{os.environ['PATH']}"
    if arguments.quick:
        return 0 if run_quick(build) else 1
    run_all(build)
    return 0


if __name__ == "__main__":
    sys.exit(main())
