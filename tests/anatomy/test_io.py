import gzip
import tracemalloc
from itertools import permutations, product

import nibabel as nib
import numpy as np
import pytest

from nipype_lbp.anatomy.io import content_hash, load_map, load_volume, save_volume
from nipype_lbp.anatomy.volume import Volume
from nipype_lbp.errors import InputError
from tests.anatomy.phantoms import pose

DATA = np.random.default_rng(0).integers(0, 120, (12, 14, 16)).astype(np.int16)
AFFINE = pose((7, -4, 11), (-83.97, -101.3, -61.2), np.array([1.2, 0.9375, 3]))
TURNS = [
    np.column_stack([axes, signs])
    for axes, signs in product(permutations(range(3)), product((1, -1), repeat=3))
]


def image(data=DATA, affine=AFFINE, kind=nib.Nifti1Image):
    return kind(data, affine, dtype=data.dtype)


def written(folder, nifti, name="scan.nii.gz"):
    nifti.to_filename(folder / name)
    return folder / name


def only(form):
    nifti = image()
    nifti.set_qform(AFFINE, int(form == "q"))
    nifti.set_sform(AFFINE, int(form == "s"))
    return nifti


def in_units(unit, mm):
    nifti = image(affine=np.diag([1 / mm] * 3 + [1]) @ AFFINE)
    nifti.header.set_xyzt_units(unit)
    return nifti


def with_slope():
    nifti = image(DATA * 2 + 6)
    nifti.header.set_slope_inter(0.5, -3)
    return nifti


STORAGES = {
    **{name: image(DATA.astype(name)) for name in ("uint8", "int32", "int64", "f4", "f8")},
    "big-endian": nib.Nifti1Image(DATA, AFFINE, image().header.as_byteswapped(">")),
    "slope": with_slope(),
    "fourth axis": image(DATA[..., None]),
    "NIfTI-2": image(kind=nib.Nifti2Image),
    "qform": only("q"),
    "sform": only("s"),
    "metres": in_units("meter", 1000),
    "microns": in_units("micron", 0.001),
    "NaN": image(np.where(DATA == 0, np.nan, DATA)),
}


@pytest.fixture
def clean(tmp_path):
    return load_volume(written(tmp_path, image(), "clean.nii.gz"))


def test_a_scan_keeps_its_values_and_place(clean):
    assert clean.data.dtype == np.float32
    assert clean.data.flags.c_contiguous
    np.testing.assert_array_equal(clean.data, DATA)
    np.testing.assert_allclose(clean.affine, AFFINE, atol=0.005)


def test_all_48_axis_orders_load_alike_and_save_on_their_own_grid(tmp_path, clean):
    for turn in TURNS:
        source = written(tmp_path, image().as_reoriented(turn))
        volume = load_volume(source)
        np.testing.assert_array_equal(volume.data, clean.data)
        np.testing.assert_array_equal(volume.affine, clean.affine)
        save_volume(volume, tmp_path / "out.nii", like=source)
        saved, original = nib.load(tmp_path / "out.nii"), nib.load(source)
        np.testing.assert_array_equal(saved.get_fdata(), original.get_fdata())
        np.testing.assert_array_equal(saved.affine, original.affine)


@pytest.mark.parametrize("name", ["scan.nii", "scan.nii.gz"])
@pytest.mark.parametrize("storage", STORAGES)
def test_storage_leaves_no_trace(tmp_path, clean, storage, name):
    source = written(tmp_path, STORAGES[storage], name)
    volume = load_volume(source)
    np.testing.assert_array_equal(volume.data, clean.data)
    np.testing.assert_array_equal(volume.affine, clean.affine)
    save_volume(volume, tmp_path / "out.nii", like=source)
    np.testing.assert_array_equal(load_volume(tmp_path / "out.nii").affine, clean.affine)


def test_the_hash_ignores_gain_but_not_content(clean):
    assert content_hash(Volume(clean.data * np.float32(3.7), np.eye(4))) == content_hash(clean)
    assert content_hash(Volume(clean.data[::-1], clean.affine)) != content_hash(clean)


def test_a_series_is_read_only_on_request(tmp_path):
    series = np.stack([DATA, DATA + 1, DATA * 2], axis=-1)
    path = written(tmp_path, image(series).as_reoriented(TURNS[29]))
    np.testing.assert_array_equal(load_volume(path, frames=True).data, series)
    with pytest.raises(InputError, match="series of 3"):
        load_volume(path)


def mirrored():
    nifti = image()
    nifti.set_qform(np.diag([-1, 1, 1, 1]) @ AFFINE, 1)
    nifti.set_sform(AFFINE, 1)
    return nifti


@pytest.mark.parametrize(
    ("nifti", "cause"),
    [
        (image(DATA * 0 + 7), "constant"),
        (image(DATA * np.nan), "constant"),
        (only("neither"), "no orientation"),
        (mirrored(), "left and right"),
        (image(DATA[:, :, :1]), "not a 3D image"),
        (image(DATA.astype(np.complex64)), "complex"),
        (image(affine=np.diag([100, 1, 1, 1])), "field of view"),
        (image(affine=np.diag([60, 60, 60, 1])), "field of view"),
        (image(affine=np.diag([0.001, 0.001, 0.001, 1])), "check the units"),
    ],
)
def test_unusable_images_are_refused_by_name(tmp_path, nifti, cause):
    with pytest.raises(InputError, match=rf"scan\.nii\.gz: .*{cause}"):
        load_volume(written(tmp_path, nifti))


@pytest.mark.parametrize("name", ["scan.nii", "scan.nii.gz"])
@pytest.mark.parametrize("kept", [0, 20, 200, 1000, -3])
def test_cut_files_are_refused(tmp_path, name, kept):
    path = written(tmp_path, image(), name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(
        InputError, match=rf"{name}: the file is {'truncated' if kept else 'empty'}"
    ):
        load_volume(path)


def test_a_flipped_bit_is_noticed(tmp_path):
    packed = bytearray(gzip.compress(image().to_bytes(), compresslevel=0))
    packed[3000] ^= 1
    (tmp_path / "scan.nii.gz").write_bytes(packed)
    with pytest.raises(InputError, match="damaged"):
        load_volume(tmp_path / "scan.nii.gz")


def test_a_flipped_bit_in_compressed_data_never_changes_the_image(tmp_path):
    large = nib.Nifti1Image(np.random.default_rng(0).integers(0, 99, (40,) * 3, "i2"), np.eye(4))
    packed, path = gzip.compress(large.to_bytes()), tmp_path / "scan.nii.gz"
    for place in range(10, len(packed), 997):
        path.write_bytes(packed[:place] + bytes([packed[place] ^ 4]) + packed[place + 1 :])
        with pytest.raises(InputError, match="damaged"):
            load_volume(path)


def test_gzip_in_several_members_with_padding_is_read_whole(tmp_path):
    content, path = image().to_bytes(), tmp_path / "parts.nii.gz"
    path.write_bytes(gzip.compress(content[:1000]) + gzip.compress(content[1000:]) + bytes(512))
    plain = load_volume(written(tmp_path, image(), "plain.nii"))
    np.testing.assert_array_equal(load_volume(path).data, plain.data)


def test_a_dangling_link_says_that_content_is_not_fetched(tmp_path):
    (tmp_path / "scan.nii.gz").symlink_to(".git/annex/objects/absent")
    with pytest.raises(InputError, match="not fetched"):
        load_volume(tmp_path / "scan.nii.gz")


@pytest.mark.parametrize("shape", [(512, 512, 257), (30000,) * 3, (200, 200, 200, 40)])
def test_a_huge_header_is_refused_before_allocation(tmp_path, shape):
    header = image().header
    header.set_data_shape(shape)
    (tmp_path / "scan.nii").write_bytes(header.binaryblock + bytes(100))
    tracemalloc.start()
    with pytest.raises(InputError, match="the limit is"):
        load_volume(tmp_path / "scan.nii", frames=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10e6


def test_labels_stay_whole_and_may_be_empty(tmp_path):
    for labels in (DATA.astype(np.uint8), np.zeros(DATA.shape, bool)):
        save_volume(Volume(labels, AFFINE), tmp_path / "map.nii.gz")
        loaded = load_map(tmp_path / "map.nii.gz").data
        assert loaded.dtype == np.uint8
        np.testing.assert_array_equal(loaded, labels)


@pytest.mark.parametrize(("dtype", "offset"), [(np.uint8, 0), (np.int16, 50)])
def test_scaled_storage_keeps_zero_and_has_no_time_stamp(tmp_path, dtype, offset):
    values = (DATA - offset) / 119
    save_volume(Volume(values, AFFINE), tmp_path / "a.nii.gz", dtype=dtype)
    save_volume(Volume(values, AFFINE), tmp_path / "b.nii.gz", dtype=dtype)
    loaded = nib.load(tmp_path / "a.nii.gz").get_fdata()
    np.testing.assert_allclose(loaded, values, atol=0.51 / np.iinfo(dtype).max)
    assert not loaded[values == 0].any()
    assert (tmp_path / "a.nii.gz").read_bytes() == (tmp_path / "b.nii.gz").read_bytes()
    assert (tmp_path / "a.nii.gz").read_bytes()[4:8] == bytes(4)


def test_saving_like_another_grid_is_refused(tmp_path):
    with pytest.raises(ValueError, match="does not lie on the grid"):
        save_volume(Volume(DATA, np.eye(4)), tmp_path / "out.nii", like=written(tmp_path, image()))
