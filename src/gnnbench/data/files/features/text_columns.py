"""Free text as sparse features: which of the column's common pieces each cell has.

The pieces are those of scikit-learn's `CountVectorizer`, which takes ten times as long over a million names.
"""

import re
import unicodedata
from itertools import chain, repeat
from typing import Literal

import numpy as np
import scipy.sparse as sp

from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.words import GAPS

Pieces = Literal["letters", "words"]

MOST_PIECES = 16_384
ROWS_FOR_VOCABULARY = 50_000
ROWS_AT_ONCE = 20_000
# Runs of letters find the stems of short names, but there are ten times as many of them as words.
MOST_CHARACTERS_FOR_LETTERS = 2_000_000
LONGEST_MEAN_FOR_LETTERS = 100
RUN_LENGTHS = (3, 4)

END = "\x01"  # of a cell, when many are joined
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Khmer, kana, and Han
PUNCTUATION = r"\s\x00-/:-@\[-`{-\xbf\u2000-\u206f\u3000-\u303f"
# Python's \w would cut a word at each vowel sign of Hindi. Scripts with no spaces give overlapping pairs.
WORD = re.compile(rf"{END}|[^{PUNCTUATION}{UNSPACED}]+")
UNSPACED_PAIR = re.compile(rf"(?=({END}|[{UNSPACED}]{{1,2}}))")


def fit_text(table: Table, column: int, max_width: int) -> ColumnEncoding | None:
    """Return how to encode a column of text, or None if no piece of it is in two rows."""
    sample = _without_gaps(table.cells.spread(column, ROWS_FOR_VOCABULARY))
    mean_length = sum(map(len, sample)) / max(len(sample), 1)
    is_short = mean_length <= LONGEST_MEAN_FOR_LETTERS and mean_length * table.num_rows <= MOST_CHARACTERS_FOR_LETTERS
    pieces: Pieces = "letters" if is_short and max_width >= MOST_PIECES else "words"

    words = set(chain.from_iterable(_words(sample))) - {END}
    found = sorted(words if pieces == "words" else set(chain.from_iterable(map(_runs_of_letters, words))))
    counts = _flags(sample, pieces, found).sum(axis=0)
    commonest = np.argsort(-counts, kind="stable")[: min(max_width, MOST_PIECES)]
    vocabulary = [found[piece] for piece in np.sort(commonest) if counts[piece] > 1]
    if not vocabulary:
        return None
    return ColumnEncoding(name=table.names[column], type="text", pieces=pieces, categories=vocabulary)


def encode_text(table: Table, column: int, encoding: ColumnEncoding) -> FeatureMatrix:
    cells = _without_gaps(table.cells.typed(column).tolist())
    return FeatureMatrix.of_flags(_flags(cells, encoding["pieces"], encoding["categories"]), encoding["name"])


def _without_gaps(cells: list[str]) -> list[str]:
    longest_gap = max(map(len, GAPS))
    return ["" if len(cell) <= longest_gap and cell.strip().lower() in GAPS else cell for cell in cells]


def _flags(cells: list[str], pieces: Pieces, vocabulary: list[str]) -> sp.csr_array:
    """Return float32 [cells, vocabulary], with a one where a cell has a piece."""
    position = {piece: number for number, piece in enumerate(vocabulary)}
    parts = []
    for start in range(0, len(cells), ROWS_AT_ONCE):
        some_cells = cells[start : start + ROWS_AT_ONCE]
        word_lists = _words(some_cells)
        if pieces == "words":
            parts.append(_counts(word_lists, position, len(some_cells)))
            continue
        words = {word: number for number, word in enumerate(set(chain.from_iterable(word_lists)) - {END})}
        runs = list(chain.from_iterable([*_runs_of_letters(word), END] for word in words))
        parts.append(_counts(word_lists, words, len(some_cells)) @ _counts([runs], position, len(words)))
    flags = sp.vstack(parts, format="csr")
    flags.sum_duplicates()
    flags.data[:] = 1
    return flags


def _words(cells: list[str]) -> list[list[str]]:
    """Return one or two lists of the words in all the cells. In each list, END follows each cell's words."""
    text = END.join(cells) + END
    if text.count(END) > len(cells):
        return _words([cell.replace(END, " ") for cell in cells])
    text = unicodedata.normalize("NFKC", text).casefold()
    return [WORD.findall(text)] if text.isascii() else [WORD.findall(text), UNSPACED_PAIR.findall(text)]


def _runs_of_letters(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + length] for length in RUN_LENGTHS for start in range(len(padded) - length + 1)]


def _counts(piece_lists: list[list[str]], position: dict[str, int], num_rows: int) -> sp.csr_array:
    """Count the known pieces in each row. END closes a row."""
    unknown = -1
    end = -2
    codes = position | {END: end}
    counts = sp.csr_array((num_rows, len(position)), dtype=np.float32)
    for pieces in piece_lists:
        columns = np.fromiter(map(codes.get, pieces, repeat(unknown)), np.int32, len(pieces))
        rows = np.cumsum(columns == end, dtype=np.int32)[columns >= 0]
        counts += sp.csr_array((np.ones(len(rows), np.float32), (rows, columns[columns >= 0])), counts.shape)
    return counts
