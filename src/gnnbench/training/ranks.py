"""What the processes that `torchrun` started do together. A process that trains alone is rank 0 of 1."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn

Value = TypeVar("Value")

# Read these as `ranks.RANK` and `ranks.SIZE`, because they change within `joined`.
RANK = 0
SIZE = 1


@contextmanager
def joined(backend: str) -> Iterator[None]:
    """Train together with the other ranks. Outside this, as in a user's script under torchrun, each works alone."""
    global RANK, SIZE
    dist.init_process_group(backend)
    RANK = dist.get_rank()
    SIZE = dist.get_world_size()
    try:
        yield
    finally:
        RANK = 0
        SIZE = 1
    dist.destroy_process_group()  # not after an error, when it could wait for the others


def synchronised(network: nn.Module) -> nn.Module:
    """The network, with its gradients averaged over the ranks."""
    return network if SIZE == 1 else nn.parallel.DistributedDataParallel(network, find_unused_parameters=True)


def average_gradients(parameters: Iterable[nn.Parameter]) -> None:
    """For parameters that are outside the `synchronised` network."""
    if SIZE == 1:
        return
    for parameter in parameters:
        gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        dist.all_reduce(gradient)
        parameter.grad = gradient / SIZE


def reseed(seed: int, epoch: int) -> None:
    """Give each rank its own dropout and samples, in a way that needs no checkpoint of its own."""
    if SIZE > 1:
        torch.manual_seed(int(np.random.SeedSequence([seed, epoch, RANK]).generate_state(1)[0]))


def mean(value: float) -> float:
    return sum(gathered(value)) / SIZE


def gathered(value: Value) -> list[Value]:
    """The value of every rank."""
    values = [value] * SIZE
    if SIZE > 1:
        dist.all_gather_object(values, value)
    return values


def map_batches(function: Callable[[Value], Tensor], network: nn.Module, batches: Iterable[Value]) -> Tensor:
    """The outputs for all the batches, in order, each computed by one rank."""
    if SIZE == 1:
        return torch.cat([function(batch) for batch in batches])
    for buffer in network.buffers():  # batch norm's statistics, which are rank 0's in the saved weights
        dist.broadcast(buffer, 0)
    shares = gathered([function(batch).cpu() for number, batch in enumerate(batches) if number % SIZE == RANK])
    parts = [shares[number % SIZE][number // SIZE] for number in range(sum(map(len, shares)))]
    return torch.cat(parts).to(next(network.parameters()).device)
