"""QC figures in plain words."""

import math
from collections.abc import Mapping

from nipype_lbp.anatomy import flair, pet_qc, qc
from nipype_lbp.reports.blocks import Tile, number

# In the order shown. Any other figure follows, under its own key.
NAMES = {
    "template_fit": "Fit to the template",
    "t1w_fit": "Fit to the T1w",
    "coverage": "Share of brain in view",
    "stretch": "Stretch to the template",
    "cnr": "Contrast to noise",
    "snr": "Signal to noise",
    "wm_gm_contrast": "WM–GM contrast",
    "gm_wm_ratio": "GM to WM ratio",
    "csf_wm_ratio": "CSF to WM ratio",
    "uptake_contrast": "GM to WM uptake",
    "cold_fraction": "Share of GM that is cold",
    "gm_fraction": "Share of GM",
    "wm_fraction": "Share of WM",
    "brain_ml": "Brain mask",
    "gm_ml": "Grey matter",
    "wm_ml": "White matter",
    "csf_ml": "CSF",
    "lesion_ml": "Lesions",
    **{
        f"lesion_{lobe}_ml": f"{lobe.capitalize()} lesions"
        for lobe in ("frontal", "parietal", "temporal", "occipital", "other")
    },
}
_LIMITS = {"T1w": qc.LIMITS, "FLAIR": flair.LIMITS, "pet": pet_qc.LIMITS}


def quality_tiles(figures: Mapping[str, float], modality: str) -> list[Tile]:
    keys = [key for key in NAMES if key in figures] + sorted(set(figures) - set(NAMES))
    return [
        Tile(
            NAMES.get(key, key),
            number(figures[key]),
            "ml" if key.endswith("_ml") else "",
            key,
            _limits(key, modality),
        )
        for key in keys
    ]


def _limits(key: str, modality: str) -> str:
    if key not in _LIMITS[modality]:
        return ""
    low, high, _ = _LIMITS[modality][key]
    if high == math.inf:
        return f"needs {low:g} or more"
    return f"needs {high:g} or less" if low == -math.inf else f"needs {low:,g} to {high:,g}"
