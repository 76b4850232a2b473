"""A T1w through our function, workflow and command, beside ANTsPy's N4, affine and Atropos."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from nipype import logging

from benchmarks.common import Cost, Row, cpu_seconds, not_run, real_data, run_module
from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.engine import native_atlas, preprocess_t1w
from nipype_lbp.anatomy.io import load_volume
from nipype_lbp.anatomy.qc import t1w_quality
from nipype_lbp.workflows import init_t1w_wf

# Dataset, participant, and the targets for preprocessing and for the whole participant level.
HEADS = {"2 mm": ("ixi", "sub-IXI518", 2, 2), "1 mm": ("heads", "sub-ixi533", 10, 6)}
PEER = "ANTsPy: N4, affine and Atropos"


def rows(quick: bool) -> Iterator[Row]:
    data = real_data()
    if not data or not find_spec("ants"):
        not_run("preprocessing", "it needs ANTsPy and NIPYPE_LBP_TEST_DATA")
        return
    logging.getLogger("nipype.workflow").setLevel("WARNING")
    sizes = list(HEADS)[: 1 if quick else None]
    # The commands come first, while this process is too small to count in their peak memory.
    with tempfile.TemporaryDirectory() as cache:
        command = partial(_command, data, NUMBA_CACHE_DIR=cache)
        first, whole = command(sizes[-1]), {size: command(size) for size in sizes}
    for size in sizes:
        dataset, subject, target, whole_target = HEADS[size]
        scan = data / dataset / subject / "anat" / f"{subject}_T1w.nii.gz"
        (mask,) = (data / dataset / "derivatives" / "truth").glob(f"{subject}_*")
        peer, cost = _ants_seconds(scan, mask), whole[size]
        for way, ours in (("functions", _functions), ("Nipype workflow", _workflow)):
            ours(scan)  # Loads the kernels and the template, as the peer has loaded its library.
            seconds = cpu_seconds(partial(ours, scan))
            yield Row(f"Preprocessing, {size} head: {way}", PEER, seconds, peer, target)
        work = f"Whole participant level, {size} head: command"
        yield Row(work, PEER, cost.cpu_s, peer, whole_target, "", cost.peak_gb, 1.5)
    note = f"{first.cpu_s - cost.cpu_s:.0f} s are compiling"
    yield Row(
        "The same, first run on a machine", PEER, first.cpu_s, peer, None, note, first.peak_gb, 1.5
    )


def _functions(scan: Path) -> None:
    anatomy = preprocess_t1w(load_volume(scan))
    native_atlas(anatomy)
    t1w_quality(anatomy)


def _workflow(scan: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        workflow = init_t1w_wf()
        workflow.base_dir, workflow.inputs.inputnode.t1w = work, str(scan)
        workflow.run()


def _command(data: Path, size: str, **environment: str) -> Cost:
    dataset, subject, *_ = HEADS[size]
    with tempfile.TemporaryDirectory() as out:
        options = ("participant", "--participant-label", subject, "--nprocs", 1)
        return run_module("bids_app", data / dataset, out, *options, **environment)


def _ants_seconds(scan: Path, mask: Path) -> float:
    """The peer's chain, with its defaults, except that Atropos's is for 2D."""
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"  # Waiting threads would count as CPU.
    import ants

    # At 2 mm, as our engine has it. A finer template would slow the peer.
    target = ants.resample_image(ants.image_read(str(template.FOLDER / "head.nii.gz")), (2, 2, 2))

    def chain() -> None:
        brain = ants.threshold_image(ants.image_read(str(mask)), 0.5)
        corrected = ants.n4_bias_field_correction(ants.image_read(str(scan)), mask=brain)
        with tempfile.TemporaryDirectory() as work:
            ants.registration(target, corrected, "Affine", outprefix=f"{work}/")
        ants.atropos(corrected, brain, m="[0.2,1x1x1]")

    return cpu_seconds(chain)
