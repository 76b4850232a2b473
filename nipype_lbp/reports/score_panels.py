"""The scores: the headline against its baselines, the full table, and site by site."""

import math
from typing import NamedTuple

import pandas as pd

from nipype_lbp.methods.choice import FUSION
from nipype_lbp.reports import colours
from nipype_lbp.reports.analysis_view import NO_SITE, SCHEMES, AnalysisView
from nipype_lbp.reports.blocks import MISSING, Cell, Panel, Row, Sheet, Tile, number, score
from nipype_lbp.reports.intervals import ScoreRange

METRICS = {
    "auc_within_site": "Within-site AUC",
    "auc": "AUC",
    "auc_age_adjusted": "Age-adjusted AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}
PER_CLASS = ("precision", "recall")


class Estimate(NamedTuple):
    value: float = math.nan
    sd: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    n: float = math.nan

    @property
    def interval(self) -> str:
        return "" if math.isnan(self.ci_low) else f"{score(self.ci_low)} to {score(self.ci_high)}"


class Scores:
    def __init__(self, view: AnalysisView) -> None:
        self.view = view
        self.methods = view.methods
        self.schemes = view.schemes
        self.estimates: dict[tuple[str, str, str], Estimate] = {}
        if not view.scores.empty:
            keys = view.scores[["method", "scheme", "metric"]].itertuples(index=False, name=None)
            values = view.scores[list(Estimate._fields)].astype(float).to_numpy().tolist()
            for key, row in zip(keys, values, strict=True):
                if not math.isnan(row[0]):
                    self.estimates[key] = Estimate(*row)

    def of(self, method: str, scheme: str, metric: str) -> Estimate:
        return self.estimates.get((method, scheme, metric), Estimate())

    def tiles(self) -> list[Tile]:
        """The headline score, then those that qualify it."""
        method, metric = self.view.headline_method, self.view.headline_metric
        if not self.schemes or (method, self.schemes[0], metric) not in self.estimates:
            return []
        first = self.schemes[0]
        names = METRICS | ({"auc": "Pooled AUC"} if metric == "auc_within_site" else {})
        wanted = {
            (first, each): names.get(each, each)
            for each in (metric, "auc", "auc_age_adjusted", "balanced_accuracy")
        }
        wanted["site", metric] = f"{names.get(metric, metric)}, unseen sites"
        # A new scanner can shift every probability, which an AUC within sites does not notice.
        wanted["site", "balanced_accuracy"] = "Balanced accuracy, unseen sites"
        return [
            Tile(title, score(estimate.value), estimate.interval and f"95% CI {estimate.interval}")
            for key, title in wanted.items()
            if (estimate := self.estimates.get((method, *key)))
        ]

    def headline_chart(self) -> list[Panel]:
        metric = self.view.headline_metric
        shown = {key: each for key, each in self.estimates.items() if key[2] == metric}
        if not shown:
            return []
        schemes = [each for each in self.schemes if any(key[1] == each for key in shown)][:2]
        chance = 0.5 if metric.startswith("auc") else 1 / len(self.view.classes)
        ends = [end for each in shown.values() for end in (each.value, each.ci_low)]
        span = ScoreRange.holding(ends, chance)
        rows = []
        for method in self.methods:
            role = self.view.role(method)
            own = [self.of(method, scheme, metric) for scheme in schemes]
            dots = [
                dot
                for each, kind in zip(own, ("first", "second"), strict=False)
                for dot in span.dots(each.value, f"{role} {kind}", each.ci_low, each.ci_high)
            ]
            if dots:
                cells = [Cell(dots=dots), *(Cell(score(e.value), e.interval) for e in own)]
                rows.append(Row(method, cells, role, role == "headline"))
        caption = "Lines are 95% intervals, and the dashed line is chance."
        if len(schemes) > 1:
            filled, hollow = (SCHEMES[scheme].lower() for scheme in schemes)
            caption = f"Filled dots: {filled}. Hollow dots: {hollow}. {caption}"
        if FUSION in self.methods and len(self.methods) > 1:
            caption += (
                f" {FUSION} combines the texture methods and volumes. The volumes and voxels "
                "baselines each combine their modalities."
            )
        head = ["Method", "", *(SCHEMES[scheme] for scheme in schemes)]
        style = "intervals paired" if len(schemes) > 1 else "intervals"
        title = f"{METRICS.get(metric, metric)} of each method"
        return [Panel(title, caption, sheet=Sheet(head, rows, style, span.axis))]

    def tables(self) -> list[Panel]:
        per_class = {
            f"{kind}_{name}": f"{kind.capitalize()}, {name}"
            for name in self.view.classes
            for kind in PER_CLASS
        }
        overall = METRICS | {
            metric: metric for _, _, metric in self.estimates if metric not in METRICS | per_class
        }
        caption = (
            "Each score is pooled over people. Beneath it stand its 95% interval and, where there"
            " are folds, its SD over them. Judge by the interval: small folds often score alike."
        )
        panels = []
        for scheme in self.schemes:
            if sheet := self._sheet(scheme, overall):
                panels.append(Panel(SCHEMES[scheme], caption, sheet=sheet))
            if sheet := self._sheet(scheme, per_class):
                title = f"{SCHEMES[scheme]}: precision and recall by class"
                panels.append(Panel(title, caption, sheet=sheet, style="folded"))
        return panels

    def _sheet(self, scheme: str, names: dict[str, str]) -> Sheet | None:
        used = {metric for _, own_scheme, metric in self.estimates if own_scheme == scheme}
        metrics = [metric for metric in names if metric in used]
        rows = []
        for method in self.methods:
            own = [self.of(method, scheme, metric) for metric in metrics]
            if any(not math.isnan(each.value) for each in own):
                counts = sorted({each.n for each in own if not math.isnan(each.n)})
                people = " to ".join(dict.fromkeys(map(number, counts[:1] + counts[-1:])))
                role = self.view.role(method)
                cells = [Cell(people or MISSING), *map(_estimate_cell, own)]
                rows.append(Row(method, cells, role, role == "headline"))
        head = ["Method", "People", *(names[metric] for metric in metrics)]
        return Sheet(head, rows, "scores") if rows else None


def _estimate_cell(estimate: Estimate) -> Cell:
    spread = "" if math.isnan(estimate.sd) else f"SD {score(estimate.sd)}"
    return Cell(score(estimate.value), f"{estimate.interval}\n{spread}".strip())


def site_panels(view: AnalysisView) -> list[Panel]:
    if view.site_scores.empty:
        return []
    table = view.site_scores.astype({"n": float, "auc": float, "balanced_accuracy": float})
    table = table.assign(site=table["site"].fillna("").replace("", NO_SITE))
    charts, grids = [], []
    for scheme, title in SCHEMES.items():
        own = table[table["scheme"] == scheme]
        lead = own[own["method"] == view.headline_method]
        if not lead.empty:
            charts.append(_site_chart(f"{view.headline_method}: {title.lower()}", lead))
        if not own.empty:
            grids.append(_site_grid(f"{title}: AUC of every method at each site", own, view))
    return charts + grids


def _site_chart(title: str, table: pd.DataFrame) -> Panel:
    span = ScoreRange.holding(table["auc"], 0.5)
    rows = []
    for site, n, auc, accuracy in table[["site", "n", "auc", "balanced_accuracy"]].to_numpy():
        dot = Cell(dots=span.dots(auc, "headline"))
        rows.append(Row(site, [Cell(number(n)), dot, Cell(score(auc)), Cell(score(accuracy))]))
    sheet = Sheet(["Site", "People", "", "AUC", "Balanced accuracy"], rows, "sites", span.axis)
    caption = "A site with one class has no AUC. Scores of small sites vary widely by chance."
    return Panel(title, caption, sheet=sheet)


def _site_grid(title: str, table: pd.DataFrame, view: AnalysisView) -> Panel:
    grid = table.pivot(index="site", columns="method", values="auc")
    grid = grid.loc[table["site"].unique(), [name for name in view.methods if name in grid]]
    rows = [
        Row(site, [_auc_cell(auc) for auc in own])
        for site, own in zip(grid.index, grid.to_numpy(), strict=True)
    ]
    sheet = Sheet(["Site", *grid.columns], rows, "heat")
    return Panel(title, "Blue is above chance and red below.", sheet=sheet, style="folded")


def _auc_cell(auc: float) -> Cell:
    if math.isnan(auc):
        return Cell(MISSING)
    shade, ink = colours.shade_and_ink(colours.BLUE_WHITE_RED, 1 - auc)
    return Cell(score(auc), shade=shade, ink=ink)
