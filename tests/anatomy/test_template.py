import numpy as np
import pytest
from scipy.spatial import KDTree

from nipype_lbp.anatomy import reference, template
from nipype_lbp.anatomy.io import load_map
from nipype_lbp.anatomy.volume import move_points
from tests.anatomy.phantoms import sampled


@pytest.mark.parametrize("mm", [1, 1.5, 2])
def test_the_images_agree(mm):
    mask = template.brain_mask(mm)
    assert mask.grid == template.grid(mm)
    assert mask.data.sum() * mask.grid.voxel_ml == pytest.approx(1887, rel=0.01)
    np.testing.assert_allclose(sum(p.data for p in template.priors(mm)), mask.data, atol=1e-5)
    np.testing.assert_array_equal(template.parcels(mm).data > 0, mask.data)
    assert not template.head(mm).data.flags.writeable


def test_the_stored_depth_is_the_distance_to_the_masks_surface():
    depth, inside = reference.depth(), np.pad(template.brain_mask(2).data, 6)
    assert load_map(template.FOLDER / "depth.nii.gz").grid == reference.GRID
    np.testing.assert_array_equal(depth > 0, inside)
    for side in (inside, ~inside):
        voxels = np.argwhere(side)[::9973]
        steps, _ = KDTree(np.argwhere(~side)).query(voxels)
        np.testing.assert_allclose(np.abs(depth[tuple(voxels.T)]), 2 * steps - 1, rtol=1e-6)


def test_each_label_lies_on_its_side():
    atlas = template.atlas()
    x = move_points(atlas.affine, np.argwhere(atlas.data))[:, 0]
    sums = np.bincount(atlas.data[atlas.data > 0], x)
    assert len(template.LABEL_NAMES) == len(sums) - 1
    for label, name in template.LABEL_NAMES.items():
        assert sums[label] > 0 if name.startswith("right_") else sums[label] < 0


@pytest.mark.parametrize(
    ("point", "parcel", "lobe"),
    [
        ((-28, -20, -16), "left_hippocampus", "temporal"),
        ((12, -18, 8), "right_thalamus", "other"),
        ((6, -58, 45), "right_precuneus", "parietal"),
        ((-8, 40, 45), "left_superior_frontal", "frontal"),
        ((30, -92, 0), "right_lateral_occipital", "occipital"),
    ],
)
def test_landmarks(point, parcel, lobe):
    at = np.array([point])
    assert template.LABEL_NAMES[sampled(template.parcels(), at, 0)[0]] == parcel
    assert sampled(template.lobes(), at, 0)[0] == template.LOBES[lobe]
