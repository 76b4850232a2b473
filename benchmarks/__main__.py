"""Time nipype-lbp beside its peers, and print one Markdown table. Run it on an idle machine.

    python -m benchmarks [--quick] [TOPIC ...]

NIPYPE_LBP_TEST_DATA names the folder of real scans, which `preprocessing` needs.
"""

import argparse
import subprocess
import sys
from importlib import import_module

from benchmarks.common import Row

TOPICS = ("preprocessing", "kernels", "estimators", "lbptop", "group", "command")


def line(row: Row) -> str:
    ratio = row.peer_s / row.ours_s
    figures = (
        f"{value:.3g}" if value < 999.5 else f"{value:,.0f}"
        for value in (row.ours_s, row.peer_s, ratio)
    )
    target = memory = ""
    if row.target:
        target = f"{row.target:g}" + ", missed" * (ratio < row.target)
    if row.peak_gb:
        memory = f"{row.peak_gb:.1f}"
    if row.peak_gb and row.limit_gb:
        memory += f" of {row.limit_gb:g}" + ", missed" * (row.peak_gb > row.limit_gb)
    return "| " + " | ".join([row.work, row.peer, *figures, target, memory, row.note]) + " |"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--quick", action="store_true", help="small inputs")
    parser.add_argument("--rows-only", action="store_true", help="no heading; this process")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"no topic {', '.join(unknown)}")
    if not options.rows_only:
        print("| Work | Compared with | Ours, s | Theirs, s | Ratio | Target | GB | Note |")
        print("|---|---|--:|--:|--:|--:|--:|---|", flush=True)
    for topic in options.topics or TOPICS:
        if options.rows_only:
            for row in import_module(f"benchmarks.{topic}").rows(options.quick):
                print(line(row), flush=True)
        else:
            # On Linux a child's peak memory starts at its parent's, so no topic may follow another.
            words = [sys.executable, "-m", "benchmarks", "--rows-only", topic]
            subprocess.run(words + ["--quick"] * options.quick, check=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
