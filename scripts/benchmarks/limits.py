"""How far the deep and wide cells without attention are from what this processor could do.

The limit counts only an epoch's dense and sparse products, as if all else were fused into them for free. Each takes the
longer of its arithmetic, at the rate of a large square product, and its bytes, at the rate of a large copy.
"""

import torch
from benchmarks.cells import CELLS, settings
from benchmarks.timing import alone, chosen, header, median_ms, ours, row
from torch.utils._python_dispatch import TorchDispatchMode

SLOWEST = ["minesweeper 4 x 64 sage", "minesweeper 4 x 64 gcn", "Cora 3 x 256 sage", "Cora 3 x 256 gcn"]


class Products(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[int, int]] = []  # multiplications and bytes

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        out, name = function(*args, **(kwargs or {})), function.__name__.split(".")[0]
        if "embedding_bag" in name:
            self.found.append((len(args[1]) * out[0].shape[1], args[0].nbytes + 2 * args[1].nbytes + out[0].nbytes))
        elif name in ("mm", "addmm", "_linear_pointwise"):
            left = args[name == "addmm"]
            self.found.append((left.numel() * out.shape[1], left.nbytes + out.nbytes))
        return out


def limit_ms(overrides: str) -> float:
    from gnnbench.fast.dense import linear

    square, source, target = torch.randn(2048, 2048), torch.randn(2**21), torch.empty(2**21)
    per_multiplication = median_ms(lambda: linear(square, square), 10) / 2048**3
    per_byte = median_ms(lambda: target.copy_(source), 50) / (2 * source.nbytes)
    totals = []
    for epochs in (1, 2):  # their difference is one epoch, without the set-up
        with Products() as products:
            ours(overrides, epochs)
        totals.append(sum(max(count * per_multiplication, size * per_byte) for count, size in products.found))
    return totals[1] - totals[0]


def main(only: str, device: str) -> None:
    header("Cell", "gnnbench ms", "Limit ms", "Ratio")
    for cell in chosen(SLOWEST, only):
        overrides = settings(*CELLS[cell][:-1], "cpu")
        taken, limit = alone(ours, overrides, 40).ms, alone(limit_ms, overrides).ms
        row(cell, taken, limit, taken / limit)
