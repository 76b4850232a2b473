"""`nipype-lbp-demo`: the whole job, on a small simulated cohort from several sites."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from bids_app import cli
from bids_app.errors import INTERRUPTED, OutputError, exit_code

PEOPLE = 20
SITES = 2
MODALITIES = ("T1w", "pet")
# Mild enough that the methods differ.
STRENGTH = 0.3


def main(argv: Sequence[str] | None = None) -> int:
    """Run `nipype-lbp-demo` with these arguments, and return its exit code."""
    parser = argparse.ArgumentParser(
        prog="nipype-lbp-demo",
        description=f"Simulate {PEOPLE} people at {SITES} sites, and run nipype-lbp on them.",
        epilog="Options of nipype-lbp, such as --nprocs, may follow.",
    )
    parser.add_argument(
        "folder", metavar="FOLDER", nargs="?", type=Path, default="demo", help="(default: demo)"
    )
    parser.add_argument("options", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0].startswith("-") and words[0] not in ("-h", "--help"):
        words.insert(0, parser.get_default("folder"))
    arguments = parser.parse_args(words)
    folder = arguments.folder.absolute()
    data, results = folder / "data", folder / "results"
    try:
        _simulate(data)
    except OSError as error:
        print(f"nipype-lbp-demo: error: {error}", file=sys.stderr)
        return exit_code(OutputError())
    except KeyboardInterrupt:
        return INTERRUPTED

    command = [str(data), str(results), "participant", "group", "--target", "diagnosis"]
    command += ["--contrast", "CN:AD", "--name", "simulated", *arguments.options]
    print(f"\nRunning: nipype-lbp {shlex.join(command)}")
    print("The first run on a machine starts slowly, as it compiles its kernels.\n", flush=True)
    code = cli.main(command)
    if code == 0:
        print(
            "\nThe scans are simulated and the disease was planted: these scores say nothing about "
            "patients, or about which method is best."
            f"\nAll results are in {results}"
        )
    return code


def _simulate(data: Path) -> None:
    from bids_app.console import progress
    from nipype_lbp.simulation.cohort import write_cohort

    with progress("Simulating people", PEOPLE) as advance:
        write_cohort(
            data,
            people=PEOPLE,
            sites=SITES,
            modalities=MODALITIES,
            strength=STRENGTH,
            advance=advance,
        )
