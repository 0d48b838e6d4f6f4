"""What the benchmarks share: scratch folders, nginx with a list page, and process figures."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tests.support.processes import Workspace


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="polite-bench-") as folder:
        workspace = Workspace(Path(folder, "run"), Path(folder, "home"))
        try:
            yield workspace
        finally:
            workspace.end_children()


def hit_count(folder):
    return (folder / "access.log").read_bytes().count(b"\n")


def peak_memory(process):
    """In MiB, so far. Linux only."""
    for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
        if line.startswith("VmHWM"):
            return int(line.split()[1]) / 1024
    return 0


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def alternating(run, variants, rounds=3):
    """Call `run(*variant)` for each in turn, several times, so the machine's drift hits all."""
    results = {variant: [] for variant in variants}
    for _ in range(int(os.environ.get("ROUNDS", rounds))):
        for variant, runs in results.items():
            runs.append(run(*variant))
    return results


def medians(runs):
    return [median(figures) for figures in zip(*runs, strict=True)]


def run_cases(cases):
    """Run the cases named on the command line, or all of them."""
    by_name = {case.__name__: case for case in cases}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"No case {min(unknown)!r}; choose from {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        print(f"\n{name}: {by_name[name].__doc__}", flush=True)
        by_name[name]()
        sys.stdout.flush()
