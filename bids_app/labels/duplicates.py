"""One image filed under two ids."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from bids_app.labels.task import Visit
from nipype_lbp.cells import listing, natural

if TYPE_CHECKING:
    from bids_app.records import ScanRecord


def doubled_people(usable: Iterable[tuple["ScanRecord", Visit]]) -> dict[str, str]:
    """The participants to leave out, each with the reason.

    Ids that share an image may be one person, whose other scans would then lie on both sides
    of a fold. So one id stays, whole; and none if the image's labels disagree.
    """
    copies: dict[str, list[tuple[str, Visit]]] = defaultdict(list)
    counts = set()
    for record, visit in usable:
        if record.content_hash:
            copies[record.content_hash].append((record.scan.participant, visit))
        if visit.label and not visit.left_out:
            counts.add(record.scan.participant)

    twins: dict[str, set[str]] = defaultdict(set)
    disputed = set()
    for filed in copies.values():
        labels: dict[str, set[str]] = defaultdict(set)
        for name, visit in filed:
            labels[name].update([visit.label] if visit.label else [])
        first, *others = labels
        for other in others:
            twins[first].add(other)
            twins[other].add(first)
        if len({frozenset(found) for found in labels.values() if found}) > 1:
            disputed.add(first)

    reasons = {}
    for group in _connected(twins):
        kept = min(group, key=lambda name: (name not in counts, natural(name)))
        same = f"duplicate: the same image is filed under {listing(group, 5)}"
        if group & disputed:
            reasons.update(dict.fromkeys(group, f"{same}, with different labels"))
        else:
            reasons.update(dict.fromkeys(group - {kept}, f"{same}; only {kept} counts"))
    return reasons


def known_images(records: Iterable["ScanRecord"]) -> dict[str, list[str]]:
    """For each participant, the hashes of all their usable scans, and of those of any id with
    which they share one."""
    links: dict[str, set[str]] = defaultdict(set)
    people = set()
    for record in records:
        if record.status == "ok" and record.content_hash:
            people.add(record.scan.participant)
            links[record.scan.participant].add(record.content_hash)
            links[record.content_hash].add(record.scan.participant)
    return {name: sorted(group - people) for group in _connected(links) for name in group & people}


def _connected(twins: dict[str, set[str]]) -> Iterator[set[str]]:
    seen: set[str] = set()
    for start in sorted(twins):
        group, reached = set(), {start} - seen
        while reached:
            group |= reached
            reached = {twin for name in reached for twin in twins[name]} - group
        if group:
            seen |= group
            yield group
