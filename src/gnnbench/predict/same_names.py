"""Write columns whose names differ only in case, such as `probability_Co` and `probability_CO`.

DuckDB takes them for one name, and renames the second. So it is given a stand-in with as many bytes and the same
punctuation, and the true name is then written over that in the file.
"""

import os
import random
import re
import string
from collections.abc import Collection
from pathlib import Path

LETTER = re.compile("[A-Za-z]")  # DuckDB ignores the case of no others
PARQUET_TAIL = 8  # bytes: the footer's length, and "PAR1"


def stand_ins(names: Collection[str]) -> dict[str, str]:
    """One for each name that differs only in case from an earlier one."""
    rng = random.Random(0)
    taken = {name.lower() for name in names}
    earlier = set()
    chosen = {}
    for name in names:
        folded = LETTER.sub(lambda letter: letter[0].lower(), name)
        if folded in earlier:
            stand_in = name
            while stand_in.lower() in taken:
                stand_in = LETTER.sub(lambda letter: rng.choice(string.ascii_lowercase), name)
            taken.add(stand_in.lower())
            chosen[name] = stand_in
        earlier.add(folded)
    return chosen


def restore_in_csv(path: Path, names: Collection[str], chosen: dict[str, str]) -> None:
    longest_header = sum(2 * len(name.encode()) + len('"",') for name in names)
    with path.open("r+b") as file:
        start = file.read(longest_header)
        for name, stand_in in chosen.items():
            start = start.replace(stand_in.replace('"', '""').encode(), name.replace('"', '""').encode(), 1)
        file.seek(0)
        file.write(start)


def restore_in_parquet(path: Path, chosen: dict[str, str]) -> None:
    """Only the footer of a Parquet file holds the names."""
    with path.open("r+b") as file:
        file.seek(-PARQUET_TAIL, os.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        start = file.seek(-PARQUET_TAIL - length, os.SEEK_END)
        footer = file.read(length)
        for name, stand_in in chosen.items():
            footer = footer.replace(stand_in.encode(), name.encode())
        file.seek(start)
        file.write(footer)
