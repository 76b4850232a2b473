"""An analysis in a few lines."""

import json
from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from bids_app.console import console
from nipype_lbp.tables import read_table

_COLUMNS = {
    ("auc_within_site", "cv"): "AUC within site",
    ("auc_within_site", "external"): "AUC within site",
    ("auc_within_site", "site"): "AUC within an\nunseen site",
    ("auc", "cv"): "Overall\nAUC",
    ("auc", "external"): "Overall\nAUC",
    ("balanced_accuracy", "cv"): "Balanced\naccuracy",
    ("balanced_accuracy", "external"): "Balanced\naccuracy",
}


def print_result(folder: Path) -> None:
    summary = json.loads((folder / "summary.json").read_bytes())
    scores = {
        (r.metric, r.scheme, r.method): r for r in read_table(folder / "scores.tsv").itertuples()
    }
    methods = list(dict.fromkeys(key[2] for key in scores))
    shown = [column for column in _COLUMNS if any(key[:2] == column for key in scores)]
    table = Table("Method", *(_COLUMNS[column] for column in shown), box=box.SIMPLE_HEAD)
    for method in sorted(methods, key=summary["baselines"].__contains__):
        cells = [method + " *" * (method in summary["baselines"])]
        for position, column in enumerate(shown):
            row = scores.get((*column, method))
            cells.append(f"{float(row.value):.2f}" if row else "n/a")
            if row and position == 0:
                cells[-1] += f" ({float(row.ci_low):.2f}–{float(row.ci_high):.2f})"
        table.add_row(*map(Text, cells))
    console.print(f"\n{summary['headline']}")
    for line in (*summary["cautions"], *summary["notes"]):
        console.print(f"  {line}")
    if shown:
        table.caption = "* baseline" if summary["baselines"] else None
        console.print(table, soft_wrap=False)
    console.print(f"Tables and report.html: {folder}")
