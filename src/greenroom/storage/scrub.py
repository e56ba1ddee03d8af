"""Clears what SQLite leaves of deleted rows: its log, and the unused middle of each page.

`secure_delete` zeroes a row as it goes, but not the copies that moving it between pages left earlier. VACUUM would
clear those by writing the whole file twice. This runs as a program of its own, since closing a file drops every lock
that the process has on it. https://sqlite.org/fileformat2.html describes the pages.
"""

import mmap
import os
import sqlite3
import struct
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

# Bits of `PRAGMA user_version`: `secure_delete` has been on since the file was written; something awaits scrubbing.
ALWAYS_ZEROED, ERASED = 1, 2

_BUSY_SECONDS, _TRIES = 30, 20
# By a b-tree page's first byte. Any other page begins with a page number, and so with less than 2 in a smaller file.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_MOST_PAGES = 2 << 24
_FILE_HEADER_BYTES = 100


def scrub(path: Path) -> bool:
    """False if other programs kept the log in use."""
    with ExitStack() as closed_last, closing(sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None)) as database:
        flags, pages, page_size, has_page_maps = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("user_version", "page_count", "page_size", "auto_vacuum")
        )
        rewrites = not flags & ALWAYS_ZEROED or has_page_maps or pages >= _MOST_PAGES
        if rewrites:
            database.execute("VACUUM")
        for _ in range(_TRIES):
            if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return False
            database.execute("BEGIN IMMEDIATE")
            # With an empty log and its write lock, nobody else can write to the file.
            if not Path(f"{path}-wal").stat().st_size:
                if not rewrites:
                    file = closed_last.enter_context(path.open("r+b"))
                    data = closed_last.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                    _zero_gaps(file, data, page_size)
                # The commit also has other connections drop the pages that they have cached.
                database.execute(f"PRAGMA user_version = {ALWAYS_ZEROED}")
                database.execute("COMMIT")
                return True
            database.execute("ROLLBACK")
    return False


def _zero_gaps(file: BinaryIO, data: mmap.mmap, page_size: int) -> None:
    """SQLite never reads the bytes between a page's cell pointers and its cells."""
    for page in range(0, len(data), page_size):
        header = page or _FILE_HEADER_BYTES
        kind, _, cells, content = struct.unpack_from(">BHHH", data, header)
        if kind in _HEADER_BYTES:
            start, stop = header + _HEADER_BYTES[kind] + 2 * cells, page + min(content or page_size, page_size)
            if start < stop and data[start:stop] != (zeros := bytes(stop - start)):
                file.seek(start)
                file.write(zeros)
    file.flush()
    os.fsync(file.fileno())


if __name__ == "__main__":
    sys.exit(0 if scrub(Path(sys.argv[1]).resolve()) else "Another program is reading the database")
