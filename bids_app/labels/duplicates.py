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
    labels: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    records, counts = [], set()
    for record, visit in usable:
        records.append(record)
        if record.content_hash and visit.label:
            labels[record.content_hash][record.scan.participant].add(visit.label)
        if visit.label and not visit.left_out:
            counts.add(record.scan.participant)

    reasons = {}
    for group, images in _sharing_images(records):
        kept = min(group, key=lambda name: (name not in counts, natural(name)))
        same = f"duplicate: the same image is filed under {listing(group, 5)}"
        if any(len({*map(frozenset, labels[image].values())}) > 1 for image in images):
            reasons.update(dict.fromkeys(group, f"{same}, with different labels"))
        else:
            reasons.update(dict.fromkeys(group - {kept}, f"{same}; only {kept} counts"))
    return reasons


def known_images(records: Iterable["ScanRecord"]) -> dict[str, list[str]]:
    """For each participant, the hashes of all their usable scans, and of those of any id with
    which they share one."""
    groups = _sharing_images(record for record in records if record.status == "ok")
    return {name: sorted(images) for group, images in groups for name in group}


def _sharing_images(records: Iterable["ScanRecord"]) -> Iterator[tuple[set[str], set[str]]]:
    """Each group of ids that shared images link, or id that shares none, and all its hashes."""
    links: dict[str, set[str]] = defaultdict(set)
    people = set()
    for record in records:
        if record.content_hash:
            people.add(record.scan.participant)
            links[record.scan.participant].add(record.content_hash)
            links[record.content_hash].add(record.scan.participant)
    seen: set[str] = set()
    for start in sorted(people):
        group, reached = set(), {start} - seen
        while reached:
            group |= reached
            reached = {linked for name in reached for linked in links[name]} - group
        if group:
            seen |= group
            yield group & people, group - people
