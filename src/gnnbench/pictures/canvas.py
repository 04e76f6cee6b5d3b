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
    """Yield a figure to draw on, sized in inches, and then save it in the format of the path's suffix."""
    installed = font_manager.get_font_names()
    fallbacks = [name for name in FALLBACK_FONTS if name in installed]
    fonts = {"font.family": ["DejaVu Sans", *fallbacks]}
    with style.context(["default", STYLE, fonts]), warnings.catch_warnings():
        # Letters that every font lacks are drawn as boxes, with a warning for each.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(path) as temporary:
            figure.savefig(temporary)


def shorten(name: object, limit: int = 28) -> str:
    """Return one line of at most `limit` characters. It cuts out the middle, since long names often start alike."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) <= limit:
        return text
    tail_length = (limit - 1) // 2
    head_length = limit - 1 - tail_length
    return f"{text[:head_length]}…{text[-tail_length:]}"
