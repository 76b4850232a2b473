"""What the tables settle about one analysis, before any image is read."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from bids_app.labels.options import ANY_GAP
from bids_app.labels.timeline import Timeline
from nipype_lbp.analysis import MIN_A_CLASS
from nipype_lbp.errors import InputError


@dataclass(frozen=True)
class Visit:
    """A session that has scans."""

    session: str
    label: str = ""
    label_session: str = ""  # where the label comes from, if from another session
    unlabelled: str = ""  # why there is no label
    left_out: str = ""  # why the visit is no part of the analysis, whatever its scans are like
    has_scan: bool = True  # False if the participant level skips them all
    site: str = ""
    age: float = math.nan
    sex: float = math.nan
    covariates: dict[str, float | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Person:
    visits: list[Visit]  # earliest first
    timeline: Timeline


@dataclass(frozen=True)
class Task:
    """One contrast. With no classes, the scans are only to be predicted."""

    name: str
    classes: list[str]
    settings: dict[str, Any]
    people: dict[str, Person] = field(repr=False)
    predicting: bool = False
    notes: list[str] = field(default_factory=list)


def nearby(timeline: Timeline, session: str, others: Iterable[str], window: int | str) -> list[str]:
    """Those of `others` that may be paired with a session: nearest first, then earliest."""
    gaps = {other: timeline.days(session, other) for other in timeline.ordered(others)}
    apart = {other: math.inf if gap is None else abs(gap) for other, gap in gaps.items()}
    limit = math.inf if window == ANY_GAP else float(window)
    close = [other for other in apart if limit and apart[other] <= limit]
    return sorted(close, key=apart.__getitem__)


def check_class_sizes(task: Task, labelled: Iterable[tuple[str, str]], which: str) -> None:
    """Refuse classes too small to learn from. `labelled` pairs participants with their class."""
    if task.predicting:
        return
    sizes = Counter(label for _, label in set(labelled))
    small = [name for name in task.classes if sizes[name] < MIN_A_CLASS]
    if small:
        counts = ", ".join(f"{name} {sizes[name]}" for name in task.classes)
        state = "is too small" if sizes[small[0]] else "has nobody"
        raise InputError(
            f"The class {small[0]!r} of {task.settings['target']} {state}: each needs at least"
            f" {MIN_A_CLASS} people. People by class: {counts}. {which}"
        )
