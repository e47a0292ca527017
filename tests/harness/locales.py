"""Real locales from the toolchain's C library, since a machine may have none."""

import mmap
import struct
from pathlib import Path

_ARCHIVE = Path(__file__).absolute().parents[3] / "deps/locale_archive"
# In the order of their numbers in <locale.h>.
_CATEGORIES = [
    *["CTYPE", "NUMERIC", "TIME", "COLLATE", "MONETARY", "MESSAGES", "ALL", "PAPER"],
    *["NAME", "ADDRESS", "TELEPHONE", "MEASUREMENT", "IDENTIFICATION"],
]


def in_locale(name: str, folder: Path) -> dict[str, str]:
    """Unpacks a locale such as de_DE.utf8, and returns the variables that select it.

    glibc reads an archive only in its fixed place, but files in any LOCPATH.
    """
    (folder / name).mkdir(parents=True)
    with (
        _ARCHIVE.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as archive,
    ):
        # The layout is that of glibc's locarchive.h.
        table, _, slots = struct.unpack_from("3I", archive, 8)
        records = {
            archive[at : archive.find(b"\0", at)].decode(): record
            for _, at, record in struct.iter_unpack(
                "3I", archive[table : table + 12 * slots]
            )
            if at
        }
        for index, category in enumerate(_CATEGORIES):
            at, size = struct.unpack_from("2I", archive, records[name] + 4 + 8 * index)
            if category != "ALL":
                (folder / name / f"LC_{category}").write_bytes(archive[at : at + size])
    return {"LOCPATH": str(folder), "LC_ALL": name}
