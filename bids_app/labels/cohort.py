"""Each scanned session's label, site, age, sex and covariates, from the tables."""

from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bids_app.labels import traits
from bids_app.labels.sources import Cell, Column, Tables
from bids_app.labels.task import Person, Visit, nearby
from bids_app.labels.timeline import DATE_COLUMNS, Timeline, timelines
from nipype_lbp.cells import PLACEHOLDERS, listing, text_key, usual_spellings, value_key
from nipype_lbp.errors import UsageError
from nipype_lbp.tables import column_key

if TYPE_CHECKING:
    from bids_app.scans import Scan


class Cohort:
    """What the tables say of the people who have scans, whatever the contrast."""

    def __init__(self, options: Namespace, scans: Sequence["Scan"]) -> None:
        self._window = options.pair_within
        self._scans: dict[str, dict[str, list[Scan]]] = defaultdict(lambda: defaultdict(list))
        for scan in scans:
            self._scans[scan.participant][scan.session].append(scan)
        sessions = {person: set(found) for person, found in self._scans.items()}
        tables = Tables(Path(options.bids_dir), options.labels, sessions)

        self.target = tables.require(options.target, "--target") if options.target else None
        self.counts = _label_counts(self.target, options.contrast or [])
        self._spellings = usual_spellings(self.counts, value_key)
        self.site = (
            tables.require(options.site, "--site")
            if options.site
            else tables.optional(["site"], text_key)
        )
        self._sites = usual_spellings(self.site.counts, text_key) if self.site else {}
        self._age = tables.optional(traits.AGE_COLUMNS)
        self._sex = tables.optional(traits.SEX_COLUMNS, traits.sex_key)
        self.covariates = self._read_covariates(tables, options)
        self.where = self._read_conditions(tables, options.where or [])

        clocks = timelines(sessions, tables.optional(DATE_COLUMNS), self._age)
        self.people = {name: self._person(name, clocks[name]) for name in sorted(sessions)}
        self.notes = [
            *tables.notes,
            *traits.unread(self._age, traits.age, "an age in years"),
            *traits.unread(self._sex, traits.sex, "F or M"),
        ]

    def labels(self, participant: str) -> dict[str, str]:
        """A person's labels by session, or under "" if they are not given by session."""
        cells = self.target.cells.get(participant, {}) if self.target else {}
        labels = {name: self._spellings.get(value_key(cell.text)) for name, cell in cells.items()}
        by_session = {name: label for name, label in labels.items() if name and label}
        # Where labels are given by session, the person's own says nothing of the other sessions.
        if by_session and not (labels.get("") and "" in self._scans[participant]):
            return by_session
        return {name: label for name, label in labels.items() if label}

    def _person(self, participant: str, timeline: Timeline) -> Person:
        labels = self.labels(participant)
        visits = []
        for session in timeline.ordered(self._scans[participant]):
            at = participant, session
            source = self._label_session(labels, session, timeline)
            visits.append(
                Visit(
                    session,
                    label="" if source is None else labels[source],
                    label_session=source if source and session and source != session else "",
                    unlabelled=self._why_unlabelled(labels) if source is None else "",
                    left_out=self._unmet_condition(*at, timeline),
                    has_scan=any(
                        not scan.skip_reason for scan in self._scans[participant][session]
                    ),
                    site=self._sites.get(text_key(self._near(self.site, *at, timeline)), ""),
                    age=traits.age(self._near(self._age, *at, timeline)),
                    sex=traits.sex(self._near(self._sex, *at, timeline, constant=True)),
                    covariates={
                        name: read(self._near(column, *at, timeline))
                        for name, (column, read) in self.covariates.items()
                    },
                )
            )
        return Person(visits, timeline)

    def _label_session(
        self, labels: dict[str, str], session: str, timeline: Timeline
    ) -> str | None:
        if session in labels:
            return session
        if set(labels) == {""} or (not session and len(set(labels.values())) == 1):
            return min(labels)
        return next(iter(nearby(timeline, session, filter(None, labels), self._window)), None)

    def _why_unlabelled(self, labels: dict[str, str]) -> str:
        if not self.target:
            return ""
        if not labels:
            return f"no label: the tables give no {self.target.name} for this person"
        return (
            f"no label: {self.target.name} is given for {listing(labels, 5)}, not known to be"
            f" within {self._window} days (--pair-within)"
        )

    def _near(
        self,
        column: Column | None,
        participant: str,
        session: str,
        timeline: Timeline,
        constant: bool = False,
    ) -> str:
        """The session's own value or the person's, else that of a session close enough."""
        if not column or participant not in column.cells:
            return ""
        if text := column.text(participant, session):
            return text
        cells = column.cells[participant]
        others = sorted(cells) if constant else nearby(timeline, session, cells, self._window)
        return cells[others[0]].text if others else ""

    def _read_covariates(
        self, tables: Tables, options: Namespace
    ) -> dict[str, tuple[Column, Callable[[str], float | str]]]:
        covariates = {}
        asker = "The model needs the covariate" if options.model else "--covariates"
        for name in options.covariates or ():
            column = tables.require(name, asker)
            if _same(column, self.target):
                raise UsageError(f"--covariates {name}: the target cannot be a covariate.")
            read: Callable[[str], float | str]
            if _same(column, self._age):
                traits.require_ages(column)
                read = traits.age
            else:
                read = traits.covariate_reader(column, categorical=_same(column, self.site))
            covariates[name] = column, read
        return covariates

    def _read_conditions(
        self, tables: Tables, typed: list[str]
    ) -> dict[str, tuple[Column, set[str]]]:
        conditions: dict[str, tuple[Column, set[str]]] = {}
        for condition in typed:
            name, _, value = (part.strip() for part in condition.partition("="))
            if not name or not value:
                raise UsageError(f"--where {condition}: write COLUMN=VALUE.")
            scanners = self._scanners() if column_key(name) == "site" and not self.site else None
            column = scanners or tables.require(name, "--where")
            key = self._key(column)
            spellings = usual_spellings(column.counts, key)
            if key(value) not in spellings:
                raise UsageError(
                    f"--where {condition}: {column.name} is never {value!r}."
                    f" The values are: {listing(spellings.values())}."
                )
            conditions.setdefault(column.name, (column, set()))[1].add(key(value))
        return conditions

    def _key(self, column: Column) -> Callable[[str], str]:
        if _same(column, self._sex):
            return traits.sex_key
        return text_key if _same(column, self.site) else value_key

    def _unmet_condition(self, participant: str, session: str, timeline: Timeline) -> str:
        for name, (column, allowed) in self.where.items():
            text = self._near(column, participant, session, timeline)
            if self._key(column)(text) not in allowed:
                return f"left out by --where: {name} is {text or 'missing'}"
        return ""

    def _scanners(self) -> Column | None:
        """The sidecars' scanners, as if they were a column."""
        column = Column("site")
        for participant, sessions in self._scans.items():
            for session, scans in sessions.items():
                if name := scanner_site(scan for scan in scans if not scan.skip_reason):
                    column.cells.setdefault(participant, {})[session] = Cell(name, Path(), 0)
                    column.counts[name] += 1
        return column if column.cells else None


def scanner_site(scans: Iterable["Scan"]) -> str:
    """The scanner that stands for the site: the MRI scanner, where both are named."""
    named = {scan.modality: scan.scanner for scan in scans}
    return named.get("T1w") or named.get("FLAIR") or named.get("pet") or ""


def _label_counts(target: Column | None, contrasts: list[str]) -> Counter[str]:
    """How often each label is written. `NA` is no label, unless a contrast names it."""
    named = {value_key(v) for typed in contrasts for v in typed.replace("+", ":").split(":")}
    blank = PLACEHOLDERS - named
    counts = target.counts if target else {}
    return Counter({text: n for text, n in counts.items() if value_key(text) not in blank})


def _same(column: Column, other: Column | None) -> bool:
    return other is not None and column_key(column.name) == column_key(other.name)
