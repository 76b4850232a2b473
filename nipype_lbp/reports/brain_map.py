"""Values in template space, drawn on the template."""

from functools import partial

import numpy as np
from scipy import ndimage

from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.resample import resample
from nipype_lbp.anatomy.volume import Volume, as_float, move_points
from nipype_lbp.reports import colours, slices
from nipype_lbp.reports.blocks import ColourBar, Panel, number
from nipype_lbp.reports.canvas import Canvas

TEMPLATE_WHITE = 125  # above its brightest tissue, so that colours stand out
# A map of fewer millilitres is scattered specks, which would not be seen at their true size.
SPARSE_ML = 10
SPECK_MM = 5


def brain_map_panel(title: str, caption: str, volume: Volume, unit: str) -> Panel:
    data = np.nan_to_num(volume.data.astype(np.float32), posinf=0, neginf=0)
    voxels = np.argwhere(data)
    values = data[tuple(voxels.T)]
    mosaic = slices.through(move_points(volume.affine, voxels), np.abs(values), 1.0)
    head = mosaic.sample(partial(resample, as_float(template.whole_head())))
    canvas = Canvas(mosaic, head / TEMPLATE_WHITE)
    if not values.size:
        return Panel(title, f"The map is zero everywhere. {caption}", [canvas.picture()])

    # A few extreme voxels would leave all the others in one colour.
    reach = float(np.quantile(np.abs(values), 0.99, method="higher"))
    low, high = -reach * (values.min() < 0), reach * (values.max() > 0)
    ramp = colours.COLD_HOT if low and high else colours.HOT if high else colours.COLD
    if values.size * volume.grid.voxel_ml < SPARSE_ML:
        size = 2 * (SPECK_MM / 2 // volume.grid.voxel_mm).astype(int) + 1
        largest, smallest = ndimage.maximum_filter(data, size), ndimage.minimum_filter(data, size)
        data, faintest = np.where(largest >= -smallest, largest, smallest), 0.9
        caption = f"The voxels are few, so they are drawn larger than they are. {caption}"
    else:
        # Small values fade, or a map that fills the brain would hide it.
        faintest = 0.3
    shown = mosaic.sample(partial(resample, Volume(data, volume.affine), order=0))
    opacity = np.interp(np.abs(np.linspace(low, high, 256)), (0, reach / 2), (faintest, 0.9))
    canvas.shade((shown - low) / (high - low), shown != 0, ramp, opacity)
    bar = ColourBar(
        ramp,
        f"≤ {number(low)}" if values.min() < low else number(low),
        f"≥ {number(high)}" if values.max() > high else number(high),
        unit,
    )
    return Panel(title, caption, [canvas.picture()], colour_bar=bar)
