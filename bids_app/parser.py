"""The command's arguments. Nothing slow may be imported here: `--help` waits for it."""

import argparse
import math
from pathlib import Path
from typing import Any, NoReturn

from bids_app.group_options import add_group_options
from nipype_lbp import __version__
from nipype_lbp.errors import UsageError
from nipype_lbp.workflows.engines import ENGINES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if "required" in message and "LEVEL" in message:
            message += ". Put the folders and levels before any option."
        raise UsageError(f"{message}\nSee {self.prog} --help.")


class _PrintDescriptor(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from bids_app.boutiques import descriptor_json

        print(descriptor_json(parser))
        parser.exit()


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be more than 0")
    return float(text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="nipype-lbp",
        usage="%(prog)s BIDS_DIR OUTPUT_DIR LEVEL [LEVEL] [options]",
        description="Classify dementia from the LBP and wavelet texture of T1w, FLAIR and FDG-PET "
        "scans. Research software, not a diagnostic device.",
        epilog="Example: nipype-lbp data out participant group --target diagnosis --contrast CN:AD",
        allow_abbrev=False,
    )
    parser.add_argument("bids_dir", metavar="BIDS_DIR", type=Path, help="the BIDS dataset")
    parser.add_argument("output_dir", metavar="OUTPUT_DIR", type=Path, help="where results go")
    parser.add_argument(
        "levels",
        metavar="LEVEL",
        nargs="+",
        choices=("participant", "group"),
        help="participant (preprocess and extract features), group (classify), or both",
    )
    parser.add_argument("--version", action="version", version=f"nipype-lbp {__version__}")
    parser.add_argument(
        "--bids-exec-spec",
        action=_PrintDescriptor,
        nargs=0,
        default=argparse.SUPPRESS,
        help="print the Boutiques descriptor and exit",
    )
    _add_scan_options(parser.add_argument_group("which scans"))
    _add_processing_options(parser.add_argument_group("processing"))
    add_group_options(parser)
    _add_resource_options(parser.add_argument_group("resources"))
    return parser


def _add_list(group: Any, *flags: str, **options: Any) -> None:
    group.add_argument(*flags, nargs="+", action="extend", **options)


def _add_scan_options(group: Any) -> None:
    _add_list(
        group,
        "--participant-label",
        "--participant_label",
        metavar="LABEL",
        help="only these participants; the sub- prefix is optional",
    )
    _add_list(
        group,
        "--session-label",
        metavar="LABEL",
        help="only these sessions; the ses- prefix is optional",
    )
    group.add_argument(
        "--bids-filter-file",
        metavar="FILE",
        type=Path,
        help="JSON with a pybids query for t1w, flair or pet, as in fMRIPrep",
    )
    _add_list(
        group,
        "--qc-pass",
        metavar="SCAN",
        help="use these scans although they failed QC: file names, or parts such as sub-01_T1w",
    )
    _add_list(group, "--qc-fail", metavar="SCAN", help="leave these scans out, whatever QC says")


def _add_processing_options(group: Any) -> None:
    _add_list(
        group,
        "--method",
        metavar="NAME",
        help="methods such as lbptop, lbp3d or parcels, or variants from --config "
        "(default: all that the images allow)",
    )
    group.add_argument(
        "--config",
        metavar="FILE",
        type=Path,
        help="TOML that sets methods' options or defines named variants",
    )
    group.add_argument(
        "--engine", choices=list(ENGINES), help="who preprocesses (default: builtin)"
    )
    _add_list(
        group,
        "--derivatives",
        metavar="DIR",
        type=Path,
        help="BIDS derivatives whose brain masks, tissue maps and lesion masks are reused",
    )


def _add_resource_options(group: Any) -> None:
    group.add_argument("--nprocs", metavar="N", type=count, help="cores to use (default: all)")
    group.add_argument(
        "--mem-gb",
        metavar="GB",
        type=number,
        help="memory to plan for, which limits workers and threads (default: the machine's)",
    )
    group.add_argument(
        "-w",
        "--work-dir",
        metavar="DIR",
        type=Path,
        help="where intermediate files go until they are deleted (default: inside OUTPUT_DIR)",
    )
    group.add_argument(
        "--use-plugin",
        metavar="FILE",
        type=Path,
        help="YAML with a Nipype plugin and its plugin_args; each participant is one job",
    )
