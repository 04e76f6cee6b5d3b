"""What all pictures share: how they are saved, and how users' text gets into them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import font_manager, style
from matplotlib.figure import Figure

from gnnbench.atomic import replacing

STYLE = {"text.parse_math": False, "font.size": 10, "savefig.dpi": 150, "savefig.bbox": "tight"}
# For the scripts that Matplotlib's own font lacks, where Linux, macOS or Windows has one of these.
FALLBACK_FONTS = ["Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"]


@contextmanager
def canvas(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Give a figure, sized in inches, and save it in the format of the path's suffix."""
    installed = font_manager.get_font_names()
    fonts = {"font.family": ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]}
    with style.context(["default", STYLE, fonts]), warnings.catch_warnings():
        # Letters that every font lacks are drawn as boxes, with a warning for each.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(path) as partial:
            figure.savefig(partial)


def shorten(name: object, limit: int = 28) -> str:
    """One line of at most `limit` characters. The middle goes, since long names often start alike."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    tail = (limit - 1) // 2
    return text if len(text) <= limit else f"{text[: limit - 1 - tail]}…{text[-tail:]}"
