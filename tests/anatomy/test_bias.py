import numpy as np
import pytest

from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.bias import divide, fit_bias
from nipype_lbp.anatomy.volume import Volume
from tests.anatomy.phantoms import centres


@pytest.mark.parametrize("brightness", [(70, 100, 25), (100, 80, 15)], ids=["T1w", "FLAIR"])
def test_a_simulated_field_is_removed(brightness):
    mask = template.brain_mask(2)
    tissue = np.argmax([prior.data for prior in template.priors(2)], axis=0)
    noise = np.random.default_rng(0).normal(0, 3, tissue.shape)
    clean = (np.array(brightness)[tissue] + noise) * mask.data
    x, y, z = np.moveaxis(centres(mask.grid) / 80, -1, 0)
    field = np.exp(0.2 * x - 0.15 * z + 0.1 * y**2)
    shaded = Volume(clean * field, mask.affine)
    corrected = divide(shaded, fit_bias(shaded, mask.data))
    left = corrected.data[mask.data] / clean[mask.data]
    assert field[mask.data].std() > 0.1
    assert left.std() < 0.02
    assert left.mean() == pytest.approx(field[mask.data].mean(), rel=0.03)
