"""Node classification beside the hand-written loops of `yardstick.py`."""

from argparse import Namespace
from statistics import geometric_mean

from benchmarks import yardstick
from benchmarks.timing import DATA, chosen, header, interleaved, ours, row

# Data set, layers, width (None is 16, or 64 for GAT), and the epochs that the `tuned` loop is timed over.
SHAPES = [
    ("Cora", 2, None, 40),
    ("CiteSeer", 2, None, 30),
    ("PubMed", 2, None, 7),
    ("Cora", 3, 256, 11),
    ("minesweeper", 4, 64, 9),
    ("Photo", 2, 64, 7),
]
CELLS = {
    f"{name} {layers} x {width} {model}": (name, layers, width, model, epochs)
    for name, layers, wanted, epochs in SHAPES
    for model in ("gcn", "sage", "gat")
    for width in [wanted or (64 if model == "gat" else 16)]
}


def by_hand(style: str, name: str, layers: int, width: int, model: str, epochs: int, device: str) -> float:
    options = Namespace(
        style=style, model=model, hidden=width, layers=layers, dropout=0.5, epochs=epochs, device=device
    )
    return yardstick.train(yardstick.load(DATA, name).to(device), options)["ms_per_epoch"]


def settings(name: str, layers: int, width: int, model: str, device: str) -> str:
    return (
        f"dataset={name.lower()} model={model} model.num_layers={layers} model.hidden_channels={width} "
        f"model.dropout=0.5 model.output_heads=1 metric=accuracy device={device} "
        "optimizer.lr=0.01 optimizer.weight_decay=5e-4 optimizer.inner_weight_decay=null"
    )


def main(only: str, device: str) -> None:
    header("Cell", "stock ms", "tuned ms", "gnnbench ms", "x stock", "x tuned", "tuned MB", "gnnbench MB")
    over_stock, over_tuned = [], []
    for cell in chosen(CELLS, only):
        *shape, epochs = name, layers, *_ = CELLS[cell]
        stock, tuned, fast = interleaved(
            (by_hand, "stock", *shape, 3, device),
            (by_hand, "tuned", *shape, epochs, device),
            (ours, settings(*shape, device), 4 * epochs),
        )
        row(cell, stock.ms, tuned.ms, fast.ms, stock.ms / fast.ms, tuned.ms / fast.ms, tuned.peak_mb, fast.peak_mb)
        over_tuned.append(tuned.ms / fast.ms)
        if layers == 2 and name != "Photo":
            over_stock.append(stock.ms / fast.ms)
    print(f"\nOver tuned: geometric mean {geometric_mean(over_tuned):.1f}x, lowest {min(over_tuned):.1f}x.")
    if over_stock:
        print(f"Over stock, on the two-layer Planetoid cells: geometric mean {geometric_mean(over_stock):.0f}x.")
