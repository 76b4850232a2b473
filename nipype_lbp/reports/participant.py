"""The report of one participant. Every worker imports this: no matplotlib and no pandas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from nipype_lbp.reports.blocks import Panel, Tile, modality_name
from nipype_lbp.reports.page import write_page
from nipype_lbp.reports.quality import quality_tiles
from nipype_lbp.reports.scan_panels import ScanPictures
from nipype_lbp.reports.scan_view import ScanView

__all__ = ["ScanView", "write_participant_report"]


@dataclass(frozen=True)
class Section:
    scan: ScanView
    panels: list[Panel]

    @property
    def title(self) -> str:
        return f"{self.scan.session} {modality_name(self.scan.modality)}".strip()

    @property
    def quality(self) -> list[Tile]:
        return quality_tiles(self.scan.qc, self.scan.modality)


def write_participant_report(path: str | Path, participant: str, scans: Sequence[ScanView]) -> None:
    """Write one HTML file that needs no other."""
    ordered = sorted(scans, key=lambda s: (s.session, s.modality != "T1w", s.modality, s.file))
    sessions = groupby(ordered, key=lambda scan: scan.session)
    sections = [section for _, own in sessions for section in _sections(list(own))]
    write_page(path, "participant.html", participant=participant, sections=sections)


def _sections(session: list[ScanView]) -> Iterator[Section]:
    t1w = None
    for scan in session:
        if not scan.image:
            yield Section(scan, [])
            continue
        pictures = ScanPictures(scan, scan.image)
        follows_t1w = scan.modality != "T1w" and scan.transform
        yield Section(scan, pictures.panels(t1w if follows_t1w else None))
        if scan.modality == "T1w" and scan.status == "ok" and scan.transform:
            t1w = pictures
