"""Drawing each form in which a method hands over its own results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch

import numpy as np
import pandas as pd

from nipype_lbp.reports import colours
from nipype_lbp.reports.blocks import MISSING, Cell, ColourBar, Panel, Row, Sheet, number
from nipype_lbp.reports.brain_map import brain_map_panel
from nipype_lbp.reports.charts import Line, line_chart, scatter_matrix
from nipype_lbp.reports.export import file_name
from nipype_lbp.reports.frames import as_text, frame_sheet
from nipype_lbp.reports.score_panels import METRICS
from nipype_lbp.results import BrainMap, Curves, Heatmap, Result, ScatterMatrix, Table

# Past these a page shows the first ones, and names the file that has them all.
MAX_ROWS = 200
MAX_COLUMNS = 40
MAX_PLOTS = 12
MAX_SCATTERED = 6

ROWS_IN_VIEW = 12
CHECK_HEADINGS = METRICS | {
    "method": "Method",
    "n": "People",
    "difference": "Difference",
    "ci_low": "95% from",
    "ci_high": "to",
    "p_holm": "p, Holm",
    "first": "First",
    "second": "Second",
    "only_first_right": "Only the first is right",
    "only_second_right": "Only the second is right",
    "permutations": "Shuffles",
    "sites": "Sites",
    "chance": "Chance",
    "before": "Before ComBat",
    "after": "After ComBat",
    **{f"shuffled_{metric}": f"{name}, shuffled" for metric, name in METRICS.items()},
}


def check_panel(check: Result, classes: Sequence[str], folder: str) -> Panel:
    """Our own tables get headings in words. A method's columns may mean anything."""
    if isinstance(check, Table):
        check = replace(check, rows=check.rows.rename(columns=CHECK_HEADINGS))
    return result_panel(check, classes, folder)


@singledispatch
def result_panel(result: Result, classes: Sequence[str], folder: str) -> Panel:
    """`classes` keep the colours that they have elsewhere. The data is saved in `folder`."""
    return Panel(result.title, result.caption)


@result_panel.register
def _table(result: Table, classes: Sequence[str], folder: str) -> Panel:
    shown = result.rows.iloc[:MAX_ROWS, :MAX_COLUMNS]
    if shown.empty:
        return _nothing(result)
    caption = _caption(result, folder, shown.shape != result.rows.shape)
    if len(shown) > ROWS_IN_VIEW:
        caption = f"{len(result.rows):,} rows. {caption}"
    style = "half" if shown.shape[1] <= 5 else "wide"
    return Panel(result.title, caption, sheet=frame_sheet(shown), style=style)


@result_panel.register
def _curves(result: Curves, classes: Sequence[str], folder: str) -> Panel:
    rows = result.rows
    if rows.empty:
        return _nothing(result)
    x_names: list[str] = []
    if pd.api.types.is_numeric_dtype(rows[result.x]):
        x = rows[result.x].to_numpy(float)
    else:
        x, names = pd.factorize(rows[result.x].map(as_text))
        x_names = list(names)
    points = pd.DataFrame({"x": x, "y": rows[result.y].to_numpy(float)})
    for role, column in (("line", result.line), ("panel", result.panel)):
        points[role] = rows[column].map(as_text).to_numpy() if column else ""
    palette = _palette(points["line"], classes)
    plots = list(points.groupby("panel", sort=False))
    width = 10.6 if len(x_names) > 15 else 3.5 if len(plots) > 2 else 5.2
    pictures = []
    for title, own in plots[:MAX_PLOTS]:
        lines = [
            Line(line["x"].to_numpy(), line["y"].to_numpy(), palette[name], is_marked=True)
            for name, line in own.sort_values("x", kind="stable").groupby("line", sort=False)
        ]
        pictures.append(
            line_chart(
                lines,
                result.x,
                result.y,
                title=f"{result.panel}: {title}" if result.panel else "",
                log_x=result.log_x,
                x_names=x_names,
                width=width,
            )
        )
    legend = list(palette.items()) if result.line else []
    caption = _caption(result, folder, len(plots) > MAX_PLOTS)
    style = "half" if width * len(plots) < 6 else "wide"
    return Panel(result.title, caption, pictures, legend=legend, style=style)


@result_panel.register
def _heatmap(result: Heatmap, classes: Sequence[str], folder: str) -> Panel:
    shown = result.values.iloc[:MAX_ROWS, :MAX_COLUMNS]
    values = shown.to_numpy(float)
    finite = values[np.isfinite(values)]
    if not finite.size:
        return _nothing(result)
    low, high, ramp = finite.min(), finite.max(), colours.BLUES
    if low < 0 < high:
        low, high, ramp = -max(-low, high), max(-low, high), colours.BLUE_WHITE_RED

    def cell(value: float) -> Cell:
        if np.isnan(value):
            return Cell(MISSING)
        shade, ink = colours.shade_and_ink(ramp, (value - low) / ((high - low) or 1))
        return Cell(number(value), shade=shade, ink=ink)

    rows = [
        Row(as_text(name), [cell(value) for value in own])
        for name, own in zip(shown.index, values, strict=True)
    ]
    axes = ((shown.index.name, "↓"), (shown.columns.name, "→"))
    corner = "  ".join(f"{name} {arrow}" for name, arrow in axes if name)
    return Panel(
        result.title,
        _caption(result, folder, shown.shape != result.values.shape),
        sheet=Sheet([corner, *map(as_text, shown.columns)], rows, "heat"),
        colour_bar=ColourBar(ramp, number(low), number(high), result.unit),
        style="half" if shown.shape[1] <= 6 else "wide",
    )


@result_panel.register
def _scatter_matrix(result: ScatterMatrix, classes: Sequence[str], folder: str) -> Panel:
    features = result.rows.drop(columns=result.colour).select_dtypes("number")
    features = features.replace([np.inf, -np.inf], np.nan).dropna(axis=1, how="all")
    if features.empty:
        return _nothing(result)
    names = result.rows[result.colour].map(as_text)
    palette = _palette(names, classes)
    columns = {str(name): features[name].to_numpy(float) for name in features.columns}
    shown = dict(list(columns.items())[:MAX_SCATTERED])
    picture = scatter_matrix(shown, names.map(palette).to_numpy(str))
    caption = _caption(result, folder, len(shown) < len(columns))
    style = "half" if len(shown) <= 3 else "wide"
    return Panel(result.title, caption, [picture], legend=list(palette.items()), style=style)


@result_panel.register
def _brain_map(result: BrainMap, classes: Sequence[str], folder: str) -> Panel:
    return brain_map_panel(
        result.title, _caption(result, folder, False), result.volume, result.unit
    )


def _palette(names: pd.Series, classes: Sequence[str]) -> dict[str, str]:
    used = list(names.unique())
    palette = colours.series_colours(classes if set(used) <= set(classes) else used)
    return {name: colour for name, colour in palette.items() if name in used}


def _caption(result: Result, folder: str, is_cut: bool) -> str:
    where = "Only the first part is shown; all is in" if is_cut else "Data:"
    return f"{result.caption} {where} {folder}/{file_name(result)}".strip()


def _nothing(result: Result) -> Panel:
    return Panel(result.title, f"{result.caption} There is nothing to show.".strip())
