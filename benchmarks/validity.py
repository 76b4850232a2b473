"""Whether the scores can be believed, through the command. Needs about half an hour.

    python -m benchmarks.validity REAL_DATA WORK_DIR [CHECK ...]

`real` scores the real cohorts. `scanners` splits the real PET cohort into three simulated
scanners. `planted` gives simulated cohorts one effect each, or none.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from nipype_lbp.anatomy.io import load_volume, save_volume
from nipype_lbp.simulation import imitate_scanner, write_cohort

# Gain, gamma, blur in mm FWHM, and noise as a share of the brain's mean.
SCANNERS = ((1, 1, 0, 0.01), (1.6, 0.85, 4, 0.03), (0.6, 1.2, 6, 0.05))
PLANTED = {
    "wm_texture": ("T1w", ["lbpvar"]),
    "gm_thinning": ("T1w", ["dwtlbp"]),
    "atrophy": ("T1w", ["lbptop", "parcels"]),
    "slice_texture": ("T1w", ["lbpswt"]),
    "hypometabolism": ("pet", ["lbp3d", "parcels"]),
}
METRICS = ("auc", "auc_within_site", "balanced_accuracy", "sensitivity", "specificity")
PEOPLE = 24
RELABELLINGS = 10


def analyse(bids: Path, out: Path, name: str, *options: object) -> pd.DataFrame:
    words = [sys.executable, "-m", "bids_app", bids, out, "participant", "group", "--name", name]
    subprocess.run(list(map(str, [*words, *options])), check=True, stdout=subprocess.DEVNULL)
    scores = pd.read_csv(out / "group" / name / "scores.tsv", sep="\t")
    scores = scores[scores.metric.isin(METRICS)]
    return scores.pivot(index="method", columns=["scheme", "metric"], values="value").round(3)


def real(data: Path, work: Path) -> None:
    print(
        "fdg",
        analyse(data / "fdg", work / "fdg", "a", "--target", "diagnosis", "--contrast", "nonAD:AD"),
        sep="\n",
    )
    print(
        "ixi",
        analyse(
            data / "ixi", work / "ixi", "a", "--target", "age_group", "--contrast", "young:old"
        ),
        sep="\n",
    )


def scanners(data: Path, work: Path) -> None:
    bids = shutil.copytree(
        data / "fdg", work / "three", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    people = pd.read_csv(bids / "participants.tsv", sep="\t")
    people["site"] = np.random.default_rng(0).permutation(len(people)) % len(SCANNERS)
    people.to_csv(work / "three.tsv", sep="\t", index=False)
    for seed, person in enumerate(people.itertuples()):
        for path in (bids / person.participant_id).glob("pet/*.nii.gz"):
            path.parent.chmod(0o755)
            save_volume(imitate_scanner(load_volume(path), *SCANNERS[person.site], seed), path)
    options = ("--labels", work / "three.tsv", "--target", "diagnosis", "--contrast", "nonAD:AD")
    print(
        "fdg from three simulated scanners",
        analyse(bids, work / "three-out", "a", *options),
        sep="\n",
    )


def planted(data: Path, work: Path) -> None:
    for seed, (effect, (modality, methods)) in enumerate(PLANTED.items()):
        cohort = {"people": PEOPLE, "sites": 1, "modalities": [modality], "seed": seed}
        bids = write_cohort(work / effect, effect=effect, **cohort)
        scores = analyse(
            bids, work / f"{effect}-out", "a", "--target", "diagnosis", "--method", *methods
        )
        print(effect, scores["cv", "auc"][methods].to_dict(), flush=True)

    bids = write_cohort(
        work / "none", effect="none", people=PEOPLE, sites=1, modalities=["T1w", "pet"]
    )
    options = ("--target", "diagnosis", "--permutations", RELABELLINGS)
    analyse(bids, work / "none-out", "a", *options)
    null = pd.read_csv(work / "none-out/group/a/checks/permutations.tsv", sep="\t")
    print(
        f"No effect, mean of {RELABELLINGS} labellings",
        null[["method", "shuffled_auc"]].round(3),
        sep="\n",
    )


def run_checks(*checks: Callable[[Path, Path], None]) -> None:
    """Those named on the command line, or all."""
    pd.set_option("display.width", 120, "display.max_columns", None)
    data, work = map(Path, sys.argv[1:3])
    work.mkdir(parents=True, exist_ok=True)
    by_name = {check.__name__: check for check in checks}
    for name in sys.argv[3:] or by_name:
        by_name[name](data, work)


if __name__ == "__main__":
    run_checks(real, scanners, planted)
