"""Tell a user's own data from the benchmarks that gnnbench ships."""

from importlib.resources import files

READERS = ("files", "arrays", "memory")  # the shipped configs that read whatever the user gives them


def is_own_data(name: str | None) -> bool:
    """`name` is the option that was chosen for the group `dataset`."""
    return name in READERS or not files("gnnbench.conf").joinpath("dataset", f"{name}.yaml").is_file()
