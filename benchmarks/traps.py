"""Datasets that would fool a careless analysis, from images to scores. Needs an hour and a half.

    python -m benchmarks.traps REAL_DATA WORK_DIR [CHECK ...]

`confound` simulates cohorts whose sites are each 85% one class. `sessions` files every real scan
under three sessions of its person, and shuffles the labels.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validity import analyse, run_checks
from nipype_lbp.anatomy.io import load_volume, save_volume
from nipype_lbp.methods.registry import OURS
from nipype_lbp.simulation import Scanner, imitate_scanner, write_cohort

COHORTS = 20
CONFOUNDED = {"people": 80, "sites": 4, "site_bias": 0.85, "modalities": ["pet"], "voxel_mm": 4}
# Weak, since a score near 1 could hide what harmonising costs.
STRENGTH = 0.15
SHUFFLES = 50


def confound(data: Path, work: Path) -> None:
    found = pd.DataFrame(_confounded(work / f"confound-{seed}", seed) for seed in range(COHORTS))
    found["cost of harmonising"] = found["effect, no ComBat"] - found["effect"]
    found["difference"] = found["15%: sensitivity"] - found["15%: specificity"]
    print(f"{COHORTS} simulated cohorts", found.agg(["mean", "sem"]).T.round(3), sep="\n")


def _confounded(folder: Path, seed: int) -> dict[str, float]:
    def fusion(effect: str, name: str, *options: object) -> pd.Series:
        options = ("--target", "diagnosis", *options)
        return analyse(folder / effect, folder / f"{effect}-out", name, *options).loc["fusion"].cv

    for effect in ("none", "hypometabolism"):
        write_cohort(folder / effect, effect=effect, strength=STRENGTH, seed=seed, **CONFOUNDED)
    null = fusion("none", "null")
    summary = (folder / "none-out/group/null/summary.json").read_text()

    # The controls' scans are the same in both cohorts, so their features need no second run.
    if not (folder / "hypometabolism-out").exists():
        shutil.copytree(folder / "none-out", folder / "hypometabolism-out")
    people = pd.read_csv(folder / "none/participants.tsv", sep="\t")
    mostly_controls = people.diagnosis.eq("CN").groupby(people.site).transform("mean") > 0.5
    rare = fusion(
        "hypometabolism", "rare", "--participant-label", *people.participant_id[mostly_controls]
    )
    return {
        "no effect": null.auc_within_site,
        "no effect, pooled": null.auc,
        "confound named": "Site is a confound" in summary,
        "effect": fusion("hypometabolism", "on").auc_within_site,
        "effect, no ComBat": fusion("hypometabolism", "off", "--no-harmonise").auc_within_site,
        "15%: sensitivity": rare.sensitivity,
        "15%: specificity": rare.specificity,
    }


def sessions(data: Path, work: Path) -> None:
    config = work / "smote.toml"
    config.write_text("".join(f"[{method.key}]\nsmote = true\n" for method in OURS))
    for name in ("fdg", "ixi"):
        bids, out = _thrice(data / name, work / f"{name}-thrice"), work / f"{name}-thrice-out"
        options = ("--sessions", "all", "--config", config, "--permutations", SHUFFLES)
        analyse(bids, out, "shuffled", "--target", "made_up", *options)
        null = pd.read_csv(out / "group/shuffled/checks/permutations.tsv", sep="\t")
        accuracy = null.set_index("method").shuffled_balanced_accuracy.round(3)
        print(f"{name} in three sessions, mean of {SHUFFLES} shuffles", accuracy, sep="\n")


def _thrice(source: Path, bids: Path) -> Path:
    """Up to 48 people at two simulated sites. A third are patients, so SMOTE has work to do."""
    people = pd.read_csv(source / "participants.tsv", sep="\t").head(48)
    people["site"] = people.index % 2
    people["made_up"] = np.where(people.index % 3 == 0, "patient", "control")
    bids.mkdir(exist_ok=True)
    people.to_csv(bids / "participants.tsv", sep="\t", index=False)
    for sidecar in source.glob("*.json"):
        shutil.copyfile(sidecar, bids / sidecar.name)
    for seed, person in enumerate(people.itertuples()):
        [path] = (source / person.participant_id).glob("*/*.nii.gz")
        scanner = vars(Scanner.of_site(person.site))
        scan = imitate_scanner(load_volume(path), **scanner, seed=seed)
        for session in ("ses-1", "ses-2", "ses-3"):
            folder = bids / person.participant_id / session / path.parent.name
            folder.mkdir(parents=True, exist_ok=True)
            save_volume(scan, folder / path.name.replace("_", f"_{session}_", 1))
    return bids


if __name__ == "__main__":
    run_checks(confound, sessions)
