"""The group level through its Nipype interface, on simulated features of every default method."""

import json
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.common import Cost, Row, run_module
from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.transforms import Normalisation
from nipype_lbp.anatomy.volume import Volume
from nipype_lbp.methods import choose_methods
from nipype_lbp.methods.choice import distinct_names
from nipype_lbp.methods.scan import Placed, Scan
from nipype_lbp.methods.stored import write_features

METHODS = distinct_names(choose_methods(None, None, {"T1w", "pet"}))


def layouts() -> dict[str, dict]:
    """The template's own features, for their names and shapes."""

    def placed(volume: Volume) -> Placed:
        return Placed(volume, Normalisation(np.eye(4)))

    maps = dict(zip(("gm", "wm", "csf"), template.priors(), strict=True))
    maps |= {"brain_mask": template.brain_mask(), "atlas": template.atlas()}
    scans = {
        "T1w": Scan(placed(template.head()), {name: placed(v) for name, v in maps.items()}),
        "pet": Scan(placed(template.pet_target(2.0))),
    }
    return {method.name: method.extract(scans[method.modality]) for method in METHODS}


def write_people(folder: Path, people: int) -> list[dict[str, list[str]]]:
    """Noise, a factor shared by all features, and in patients a weak effect on every 20th."""
    shapes = layouts()

    def write(person: int) -> dict[str, list[str]]:
        rng, files = np.random.default_rng(person), {}

        def draw(size: int) -> np.ndarray:
            values = rng.standard_normal(size, np.float32) + 0.3 * rng.standard_normal()
            values[::20] += person % 2 * 0.4 + 0.2 * rng.standard_normal()
            return values

        for method in METHODS:
            layout = shapes[method.name]
            if isinstance(image := next(iter(layout.values())), Volume):
                found = {tag: Volume(np.zeros_like(image.data), image.affine) for tag in layout}
                for volume in found.values():
                    volume.data[method.voxels()] = draw(method.voxels().sum())
            else:
                found = dict(zip(layout, draw(len(layout)), strict=True))
            files[method.name] = list(map(str, write_features(found, method, folder / str(person))))
        return files

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(write, range(people)))


def classify(folder: Path, features: list, sites: int) -> Cost:
    """In a new process, with two threads."""
    samples = [
        {
            "participant_id": str(n),
            "label": "CA"[n % 2],
            "site": str(n // 2 % sites),
            "age": 60 + n % 25,
        }
        for n in range(len(features))
    ]
    inputs = {
        "samples": samples,
        "features": features,
        "classes": ["C", "A"],
        "num_threads": 2,
    }
    (folder / "inputs.json").write_text(json.dumps(inputs))
    return run_module("benchmarks.group", folder)


def rows(quick: bool) -> Iterator[Row]:
    small, large = (40, 0) if quick else (200, 2000)
    work = "Group level, every default method"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        features = write_people(folder, max(small, large))
        classify(folder, features[:12], 1)  # Compiles the kernels.
        one, twelve = (classify(folder, features[:small], sites) for sites in (1, 12))
        for sites, minutes, cost in (("1 site", 5, one), ("12 sites", 10, twelve)):
            limit = f"{minutes} minutes"
            yield Row(
                f"{work}, {small} people, {sites}",
                limit,
                cost.wall_s,
                60 * minutes,
                1,
                "wall",
                cost.peak_gb,
            )
        if large:
            many, growth = classify(folder, features, 1), (large // small) ** 2
            power = np.log(many.wall_s / one.wall_s) / np.log(large / small)
            peer = f"{small} people × {growth}, as an SVM's kernel grows"
            yield Row(
                f"{work}, {large:,} people, 1 site",
                peer,
                many.wall_s,
                growth * one.wall_s,
                1,
                f"wall; time grows as n to the power {power:.1f}",
                many.peak_gb,
                8,
            )


if __name__ == "__main__":
    from nipype_lbp.interfaces import Classify

    folder = Path(sys.argv[1])
    inputs = json.loads((folder / "inputs.json").read_text())
    Classify(methods=[method.spec() for method in METHODS], **inputs).run(cwd=str(folder))
