"""The report of one analysis."""

from pathlib import Path

from nipype_lbp.reports.analysis_view import SCHEMES, AnalysisView
from nipype_lbp.reports.cohort_panels import cohort_panels, cohort_summary, exclusion_panels
from nipype_lbp.reports.export import CHECKS_FOLDER, METHODS_FOLDER
from nipype_lbp.reports.page import write_page
from nipype_lbp.reports.prediction_panels import Predictions
from nipype_lbp.reports.result_panels import check_panel, result_panel
from nipype_lbp.reports.score_panels import Scores, site_panels

__all__ = ["AnalysisView", "write_analysis_report"]


def write_analysis_report(path: str | Path, analysis: AnalysisView) -> None:
    """Write one HTML file that needs no other."""
    scores, predictions = Scores(analysis), Predictions(analysis)
    schemes = analysis.schemes
    performance = {
        SCHEMES[scheme]: panels
        for scheme in schemes
        if (panels := predictions.performance(analysis.headline_method, scheme))
    }
    methods = {}
    # Baselines come last here: they seldom have results of their own.
    for method in sorted(analysis.methods, key=lambda name: name in analysis.baselines):
        own, folder = analysis.results.get(method, []), f"{METHODS_FOLDER}/{method}"
        panels = [result_panel(each, analysis.classes, folder) for each in own]
        if schemes and method != analysis.headline_method:
            panels = predictions.performance(method, schemes[0]) + panels
        if panels:
            methods[method] = panels
    write_page(
        path,
        "analysis.html",
        analysis=analysis,
        facts=cohort_summary(analysis) + [SCHEMES[scheme].lower() for scheme in schemes[:1]],
        tiles=scores.tiles(),
        chart=scores.headline_chart(),
        new_people=predictions.new_people(),
        cohort=cohort_panels(analysis),
        exclusions=exclusion_panels(analysis),
        scores=scores.tables(),
        performance=performance,
        sites=site_panels(analysis),
        checks=[check_panel(check, analysis.classes, CHECKS_FOLDER) for check in analysis.checks],
        methods=methods,
    )
