"""How `model.effort` is spent."""

import math
from dataclasses import replace

from gnnbench.auto.member import Member
from gnnbench.auto.recipes import RECIPES
from gnnbench.tables.table import Table
from gnnbench.tasks.task import Task


def members_for(task: Task, table: Table[Task], effort: float) -> list[Member]:
    """It scales each member's work. From 2 on, it also pays for copies of the members, with other seeds."""
    copies = max(int(math.sqrt(2 * effort)), 1)
    members = RECIPES[type(task)](task, table, effort / copies)
    return [
        replace(member, name=f"{member.name} {copy}") if copy > 1 else member
        for member in members
        for copy in range(1, copies + 1)
    ]
