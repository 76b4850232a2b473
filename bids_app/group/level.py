"""Running the group level: feature tables, then one analysis for each contrast."""

from argparse import Namespace
from collections import Counter
from typing import Any

from bids_app.console import console
from bids_app.filenames import with_prefix
from bids_app.group.folder import bring_up_to_date
from bids_app.group.plan import OF_THE_SCANNER, Plan, class_names
from bids_app.group.printing import print_result
from bids_app.group.tables import write_feature_tables
from bids_app.labels import Task, assemble
from bids_app.labels.duplicates import known_images
from bids_app.records import ScanRecord
from bids_app.scans import DATATYPES
from nipype_lbp.errors import InputError
from nipype_lbp.methods import Method
from nipype_lbp.methods.choice import distinct_names, participant_names


def run_group(
    options: Namespace, plan: Plan, records: list[ScanRecord], methods: list[Method]
) -> None:
    usable = [record for record in records if record.status == "ok"]
    preprocessing = _one_preprocessing(usable)
    own_maps = sorted({_own_maps(record) for record in usable if record.scan.modality == "T1w"})
    if plan.card:
        _check_as_trained(preprocessing, own_maps, plan.card.provenance, options)
    methods = plan.card.methods if plan.card else distinct_names(methods)
    stored = dict(zip(methods, (m.name for m in participant_names(methods)), strict=True))
    write_feature_tables(options.output_dir / "group", records, stored)
    if not plan.tasks:
        console.print(f"Feature tables: {options.output_dir / 'group'}. To classify, add --target.")
    for task in plan.tasks:
        inputs = _inputs(task, records, stored) | {"seed": options.seed}
        if plan.card:
            names = class_names(task, plan.card)
            for sample in inputs["samples"]:
                sample["label"] = names.get(sample["label"], "")
            inputs["notes"] += [f"{a} is scored as {b}." for a, b in names.items() if a != b]
            inputs |= {
                "model": options.model.absolute(),
                "controls": sorted({with_prefix("sub-", c) for c in options.adapt_controls or ()}),
                "unrelated_ids": options.unrelated_ids,
            }
        else:
            inputs |= {
                **vars(plan.evaluation),
                "classes": task.classes,
                "methods": [method.spec() for method in methods],
                "permutations": options.permutations,
                "provenance": {
                    "preprocessing": preprocessing,
                    "own_maps": own_maps,
                    "labels": task.settings,
                },
            }
        several = len(plan.tasks) > 1
        name = options.name and (f"{options.name}_{task.name}" if several else options.name)
        print_result(bring_up_to_date(options, name, task.name, inputs, preprocessing, methods))


def _one_preprocessing(records: list[ScanRecord]) -> dict[str, dict[str, Any]]:
    first: dict[str, ScanRecord] = {}
    for record in records:
        other = first.setdefault(record.scan.modality, record)
        if other.preprocessing != record.preprocessing:
            raise InputError(
                f"{other.scan.file} was preprocessed with {other.preprocessing}, but "
                f"{record.scan.file} with {record.preprocessing}. Their features cannot be mixed: "
                "run the participant level on all scans with one setting."
            )
    return {modality: first[modality].preprocessing for modality in sorted(first)}


def _check_as_trained(
    ours: dict[str, Any], own_maps: list[str], provenance: dict[str, Any], options: Namespace
) -> None:
    theirs, trained = provenance["preprocessing"], provenance.get("own_maps")
    if trained and (new := sorted(set(own_maps) - set(trained))):
        raise InputError(
            f"{options.model} was trained with {trained[0] or 'no maps'} from --derivatives, but "
            f"some of these T1w scans have {new[0] or 'none'}. Their features cannot be mixed."
        )
    for modality in ours.keys() & theirs.keys():
        if ours[modality] | {OF_THE_SCANNER: None} != theirs[modality] | {OF_THE_SCANNER: None}:
            raise InputError(
                f"{options.model} was trained on {modality} scans preprocessed with "
                f"{theirs[modality]}, but these were with {ours[modality]}. They cannot be mixed."
            )


def _own_maps(record: ScanRecord) -> str:
    """Which of a T1w's maps came from another tool."""
    return " and ".join(record.reused) if record.scan.modality == "T1w" else ""


def _batch(record: ScanRecord) -> str:
    """The scanner, and the route of processing, which leaves its mark on features just as well."""
    own = _own_maps(record)
    parts = (record.scan.scanner, own and f"own {own}", record.through_t1w and "through the T1w")
    return ", ".join(part for part in parts if part)


def _inputs(task: Task, records: list[ScanRecord], stored: dict[Method, str]) -> dict[str, Any]:
    """The inputs that `Classify` and `Predict` share."""
    assembly, images = assemble(task, records), known_images(records)
    samples, features = [], []
    reused: Counter[str] = Counter()
    for sample in assembly.samples.to_dict("records"):
        scans = {modality: found for modality in DATATYPES if (found := sample.pop(modality))}
        for modality, record in scans.items():
            sample[f"scanner:{modality}"] = _batch(record)
            reused.update(f"{role} of a {modality}" for role in record.reused)
        samples.append(sample | {"images": " ".join(images.get(sample["participant_id"], ()))})
        features.append(
            {
                method.name: scans[method.modality].features[name]
                for method, name in stored.items()
                if method.modality in scans and name in scans[method.modality].features
            }
        )
    notes = [f"Samples with the user's own {what}: {n}." for what, n in sorted(reused.items())]
    return {
        "samples": samples,
        "features": features,
        "excluded": assembly.excluded.to_dict("records"),
        "notes": [*assembly.notes, *notes],
    }
