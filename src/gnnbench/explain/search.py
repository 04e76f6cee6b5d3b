"""Find the few members of large groups that matter most, by halving the groups."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

Member = TypeVar("Member")


def strongest_members(
    groups: Sequence[tuple[Sequence[Member], float]],
    strength_of: Callable[[Sequence[Member]], float],
    passes: int,
    floor: float,
) -> list[Member]:
    """Single members that are stronger than `floor`, strongest first.

    `groups` come with their strengths. `strength_of` is called at most `passes` times.
    """
    waiting = [(members, strength) for members, strength in groups if members and strength > floor]
    found = []
    while waiting:
        # Small groups get a start, or the passes would all go on large ones that no single member stands out of.
        waiting.sort(key=lambda group: group[1] / math.sqrt(len(group[0])))
        members, strength = waiting.pop()
        if len(members) == 1:
            found.append((members[0], strength))
        elif passes >= 2:
            passes -= 2
            middle = len(members) // 2
            halves = [(half, strength_of(half)) for half in (members[:middle], members[middle:])]
            waiting += [(half, of_half) for half, of_half in halves if of_half > floor]
    return [member for member, _ in sorted(found, key=lambda pair: -pair[1])]
