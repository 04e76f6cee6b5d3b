"""Free text as sparse features: which of the column's common pieces each cell has."""

import re
import unicodedata
from typing import TYPE_CHECKING, Literal

import numpy as np
import scipy.sparse as sp

from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.feature_matrix import FeatureMatrix
from gnnbench.data.files.table import Table
from gnnbench.data.files.words import GAPS

if TYPE_CHECKING:
    from sklearn.feature_extraction.text import CountVectorizer

MOST_PIECES = 16_384
ROWS_FOR_VOCABULARY = 50_000
# Runs of letters find the stems of short names, but there are ten times as many of them as words.
MOST_CHARACTERS_FOR_LETTERS = 2_000_000
LONGEST_MEAN_FOR_LETTERS = 100
RUN_LENGTHS = (3, 4)

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Khmer, kana, and Han
PUNCTUATION = r"\s\x00-/:-@\[-`{-\xbf\u2000-\u206f\u3000-\u303f"
# Python's \w would cut a word at each vowel sign of Hindi. Scripts with no spaces give overlapping pairs.
WORD = re.compile(rf"[^{PUNCTUATION}{UNSPACED}]+")
UNSPACED_PAIR = re.compile(rf"(?=([{UNSPACED}]{{1,2}}))")


def fit_text(table: Table, column: int, max_width: int) -> ColumnEncoding | None:
    """Return how to encode a column of text, or None if no piece of it is in two rows."""
    cells = table.cells.typed(column)
    sample = [cell for cell in cells[:: len(cells) // ROWS_FOR_VOCABULARY + 1] if cell.strip().lower() not in GAPS]
    mean_length = sum(map(len, sample)) / max(len(sample), 1)
    is_short = mean_length <= LONGEST_MEAN_FOR_LETTERS and mean_length * len(cells) <= MOST_CHARACTERS_FOR_LETTERS
    pieces: Literal["letters", "words"] = "letters" if is_short and max_width >= MOST_PIECES else "words"
    vectorizer = _vectorizer(pieces)
    try:
        counts = vectorizer.fit_transform(sample).sum(axis=0).A1
    except ValueError:  # it found no piece at all
        return None
    # Chosen here, because scikit-learn breaks ties in an order that depends on the processor.
    commonest = np.argsort(-counts, kind="stable")[: min(max_width, MOST_PIECES)]
    vocabulary = vectorizer.get_feature_names_out()[np.sort(commonest[counts[commonest] > 1])].tolist()
    if not vocabulary:
        return None
    return ColumnEncoding(name=table.names[column], type="text", pieces=pieces, categories=vocabulary)


def encode_text(table: Table, column: int, encoding: ColumnEncoding) -> FeatureMatrix:
    cells = table.cells.typed(column).tolist()
    position = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
    distinct = ["" if cell.strip().lower() in GAPS else cell for cell in position]
    x = sp.csr_array(_vectorizer(encoding["pieces"], encoding["categories"]).transform(distinct))
    rows = np.fromiter(map(position.__getitem__, cells), np.int64, len(cells))
    return FeatureMatrix.of_flags(x[rows], encoding["name"])


def _vectorizer(pieces: str, vocabulary: list[str] | None = None) -> "CountVectorizer":
    from sklearn.feature_extraction.text import CountVectorizer  # half a second to import

    options = {"preprocessor": _normalised, "vocabulary": vocabulary, "binary": True, "dtype": np.float32}
    if pieces == "words":
        return CountVectorizer(tokenizer=_words, token_pattern=None, **options)
    options["preprocessor"] = lambda cell: " ".join(_words(_normalised(cell)))
    return CountVectorizer(analyzer="char_wb", ngram_range=RUN_LENGTHS, **options)


def _normalised(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold()


def _words(text: str) -> list[str]:
    words = WORD.findall(text)
    return words if text.isascii() else words + UNSPACED_PAIR.findall(text)
