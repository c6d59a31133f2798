#!/usr/bin/env python3
"""Measures how event traces, merge, analyze and fit scale, and exits with 1 if a target is missed.

Needs a build with tests, heaptrack, Open MPI, LAMMPS, and 3 GiB in the temporary directory.
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl",
          "self,vader", "--mca", "oob_tcp_if_include", "lo"]
ABOUT_TEN = 12


@dataclass
class Cost:
    wall: float
    cpu: float
    memory: int
    printed: str

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU), {self.memory / MIB:.0f} MiB"


class Scale:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.wmpredict = options.build / "bin" / "wmpredict"
        self.tool = options.build / "tests" / "scale_tool"
        self.churn = options.build / "tests" / "programs" / "tracer" / "churn"
        self.missed = False

    @staticmethod
    def once(*words: object) -> Cost:
        # GNU time, because a child of Python starts with Python's peak memory.
        command = ["time", "-o", "cost", "-f", "%U %S %M", *map(str, words)]
        start = time.monotonic()
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        wall = time.monotonic() - start
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        user, system, kib = Path("cost").read_text().split()
        return Cost(wall, float(user) + float(system), int(kib) * 1024, done.stdout)

    def best(self, label: str, *words: object) -> Cost:
        cost = min((self.once(*words) for _ in range(self.options.repeats)), key=lambda cost: cost.wall)
        print(f"        {label}: {cost}", flush=True)
        return cost

    def check(self, met: bool, finding: str) -> None:
        self.missed |= not met
        print("met    " if met else "MISSED ", finding, flush=True)

    def exact_churn(self, pairs: int) -> tuple[Cost, Cost, int]:
        traced = self.best(f"trace --exact, {pairs:,} pairs", self.wmpredict, "trace", "-f", "--exact", "-o",
                           "churn.wm", "--", self.churn, pairs)
        replayed = self.best("replay", self.tool, "replay", "churn.wm")
        return traced, replayed, int(replayed.printed.split()[0])

    def events(self) -> None:
        pairs = self.options.pairs
        few_traced, few_replayed, _ = self.exact_churn(pairs // 10)
        traced, replayed, events = self.exact_churn(pairs)
        print(f"        {Path('churn.wm').stat().st_size / events:.2f} bytes an event")
        Path("unmerged").mkdir()
        recorded = self.best("recording alone", "env", "WMPREDICT_DIR=unmerged", "WMPREDICT_EXACT=1",
                             f"LD_PRELOAD={self.options.build}/lib/wmpredict/libwmpredict-trace.so", self.churn, pairs)
        shutil.rmtree("unmerged")
        heaptrack = self.best("heaptrack", "heaptrack", "-o", "heap", self.churn, pairs)
        printed = self.best("heaptrack_print", "heaptrack_print", next(Path().glob("heap.*")))

        for name, cost in (("recording alone", recorded), ("tracing and merging", traced)):
            self.check(heaptrack.wall >= 3 * cost.wall, f"{name} is {heaptrack.wall / cost.wall:.1f} times as fast as "
                                                        f"heaptrack ({heaptrack.cpu / cost.cpu:.1f} in CPU time)")
        self.check(events / replayed.cpu >= 1e7, f"replay does {events / replayed.cpu / 1e6:.0f} million events a second")
        self.check(replayed.cpu < printed.cpu, f"replay is {printed.cpu / replayed.cpu:.1f} times as fast as heaptrack_print")
        for name, few, many in (("trace and merge", few_traced, traced), ("replay", few_replayed, replayed)):
            self.check(many.cpu <= ABOUT_TEN * few.cpu and many.memory <= few.memory + 4 * MIB,
                       f"{name} of ten times the events takes {many.cpu / few.cpu:.1f} times the CPU time and "
                       f"{many.memory / few.memory:.2f} times the memory")

    def lammps(self) -> None:
        self.once(ROOT / "datasets" / "workloads" / "run", "lj_strong", 4, "--", self.wmpredict, "trace", "--exact",
                  "-o", Path("lammps.wm").resolve(), "--")
        events = int(self.once(self.tool, "replay", "lammps.wm").printed.split()[0])
        each = Path("lammps.wm").stat().st_size / events
        self.check(each <= 4, f"the whole trace of LAMMPS takes {each:.2f} bytes for each of {events:,} events")

    def merge_and_analyze(self, label: str, launcher: list[str], output: str) -> dict[str, Cost]:
        start = [*launcher, self.wmpredict]
        return {
            "merge": self.best(f"merge, {label}", *start, "merge", "parts", "-j", 1, "--keep", "-f", "-o", output),
            "analyze": self.best(f"analyze, {label}", *start, "analyze", output, "-j", 1, "--json"),
        }

    def generated(self, ranks: int) -> dict[str, Cost]:
        shutil.rmtree("parts", ignore_errors=True)
        self.once(self.tool, "parts", "parts", ranks)
        return self.merge_and_analyze(f"{ranks:,} ranks", [], "one.wm")

    def ranks(self) -> None:
        few = self.generated(self.options.ranks // 10)
        one = self.generated(self.options.ranks)
        two = self.merge_and_analyze("two processes", [*MPIRUN, "-np", "2"], "two.wm")
        for name, cost in one.items():
            self.check(cost.wall < 60 and cost.memory < 1024 * MIB, f"{name} on one core takes {cost}")
            self.check(cost.cpu <= ABOUT_TEN * few[name].cpu,
                       f"{name} of ten times the ranks takes {cost.cpu / few[name].cpu:.1f} times the CPU time")
            self.check(cost.wall >= 1.7 * two[name].wall,
                       f"{name} on two processes is {cost.wall / two[name].wall:.2f} times as fast")
        self.check(filecmp.cmp("one.wm", "two.wm", shallow=False) and one["analyze"].printed == two["analyze"].printed,
                   "two processes give the same bytes as one")

    def fit_generated(self, times: int) -> Cost:
        runs = []
        for ranks in (2, 4, 8, 12, 16, 24, 32):
            shutil.rmtree("parts", ignore_errors=True)
            runs.append(f"fit{ranks * times}.wm")
            self.once(self.tool, "parts", "parts", ranks * times)
            self.once(self.wmpredict, "merge", "parts", "-f", "-o", runs[-1])
        return self.best(f"fit, generated runs of up to {32 * times} ranks", self.wmpredict, "fit", "-j", 1, *runs)

    def fit(self) -> None:
        for directory in sorted(ROOT.glob("datasets/traces/*")):
            fit = self.best("fit", self.wmpredict, "fit", "-j", 1, *directory.glob("*.wm"))
            self.check(fit.wall < 3 and fit.memory < 500 * MIB, f"fit of {directory.name} takes {fit}")
            answer = self.best("extrapolate", self.wmpredict, "extrapolate", "--cores", 65_536)
            self.check(answer.wall < 0.1, f"extrapolate takes {1000 * answer.wall:.0f} ms")
        few, many = self.fit_generated(1), self.fit_generated(10)
        self.check(many.cpu <= ABOUT_TEN * few.cpu,
                   f"fit of ten times the ranks takes {many.cpu / few.cpu:.1f} times the CPU time")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=["events", "lammps", "ranks", "fit"])
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default=ROOT / "build")
    parser.add_argument("--pairs", type=int, default=20_000_000, help="of churn's allocations and frees")
    parser.add_argument("--ranks", type=int, default=65_536)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    scale = Scale(parser.parse_args())
    with tempfile.TemporaryDirectory(prefix="wmpredict-scale-") as scratch:
        os.chdir(scratch)
        for part in scale.options.only or ["events", "lammps", "ranks", "fit"]:
            getattr(scale, part)()
    return int(scale.missed)


if __name__ == "__main__":
    sys.exit(main())
