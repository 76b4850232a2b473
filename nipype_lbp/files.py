"""Writing files so that no reader ever sees half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zlib_ng import zlib_ng

PARTIAL_PREFIX = ".partial-"
_GZIP = 16 + zlib_ng.MAX_WBITS


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, which takes its name once the block has succeeded."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}{''.join(path.suffixes)}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def gzipped(content: bytes) -> bytes:
    """Undated, so that equal content gives equal files.

    Images repeat little but runs of one byte, so seeking only those is faster and packs as well.
    """
    packer = zlib_ng.compressobj(1, wbits=_GZIP, strategy=zlib_ng.Z_RLE)
    return packer.compress(content) + packer.flush()


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")
