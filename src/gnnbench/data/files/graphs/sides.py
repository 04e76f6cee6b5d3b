"""Whether the two ends of a table of edges are different kinds of thing, such as users and items."""

import logging
import re

import numpy as np

from gnnbench.data.dataset import Features
from gnnbench.data.files.graphs.sources import Sources
from gnnbench.data.files.request import Request
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

MIN_ROWS = 20  # in fewer, no node may be at both ends by chance
ID_WORDS = {"id", "ids", "idx", "index", "key", "no", "nr", "uuid", "name"}
# A header with one of these says what a node does in the edge, and not what it is.
ROLES = {
    *("from", "to", "source", "target", "src", "dst", "dest", "destination", "origin", "start", "end", "head", "tail"),
    *("sender", "receiver", "recipient", "follower", "followee", "followed", "following", "friend", "caller", "callee"),
    *("parent", "child", "manager", "supervisor", "citing", "cited", "payer", "payee", "left", "right", "in", "out"),
    *("first", "second", "other", "node", "neighbor", "neighbour", "a", "b", "u", "v", "i", "j", "winner", "loser"),
    *("contact", "partner", "referrer", "referred", "rater", "ratee", "trustor", "trustee", "reference", "lender"),
}
PEOPLE = {"user", "customer", "person", "author", "student", "patient", "member", "actor", "viewer", "reader"}
THINGS = {"item", "product", "movie", "film", "artist", "song", "track", "book", "paper", "course", "game", "article"}


def find_sides(sources: Sources, request: Request) -> list[str] | None:
    """Return the names of the two types, or None for a graph of one type."""
    settings = request.settings
    stated = settings.two_types
    if request.saved:
        stated = request.saved.get("sides")
    is_open = settings.types is None and not request.saved and not request.needs.is_format_1
    is_one_graph = settings.graph_id is None and not request.needs.series
    if stated is None and not (is_open and is_one_graph):
        return None

    source, target = sources.ends[:, (sources.ends >= 0).all(axis=0)] if sources.ends.min() < 0 else sources.ends
    is_source = np.zeros(sources.num_nodes, bool)
    is_source[source] = True
    at_both_ends = target[is_source[target]]
    if stated is not None and len(at_both_ends):
        raise UserError(
            f"{sources.edges.file}: '{sources.ids[at_both_ends[0]]}' is at both ends, so it would be a {stated[0]} and "
            f"a {stated[1]}. If each type has ids of its own, give it a table of its own with dataset.tables=FILE."
        )
    if stated is not None:
        return stated

    names = [_noun(name) for name in sources.end_names] if sources.edges.has_header else ["", ""]
    if len(at_both_ends):
        if not sources.about_nodes and _suggest_two_types(sources.end_names, names):
            raise UserError(
                f"{sources.edges.file}: are '{sources.end_names[0]}' and '{sources.end_names[1]}' two types of node, "
                f"each with its own ids? For two, give dataset.types=[{names[0]},{names[1]}]; "
                "for one, dataset.types=[node]."
            )
        return None
    is_star = np.ptp(source) == 0 or np.ptp(target) == 0
    if len(source) < MIN_ROWS or is_star:
        return None
    names = names if all(names) and names[0] != names[1] else ["source", "target"]
    log.info(
        "%s: no node is at both ends, so they are two types: %s and %s (dataset.types)", sources.edges.name, *names
    )
    return names


def target_side(sources: Sources, x: Features | None) -> np.ndarray:
    """Return bool [N]. A node with no edges is a source, unless a feature such as `kind` tells the sides apart."""
    source, target = sources.ends[:, (sources.ends >= 0).all(axis=0)]
    is_target = np.zeros(sources.num_nodes, bool)
    is_target[target] = True
    is_linked = is_target.copy()
    is_linked[source] = True
    if x is None or is_linked.all():
        return is_target
    is_one = x == 1
    num_at_targets = np.asarray(is_one[np.flatnonzero(is_target)].sum(axis=0))
    num_at_any = np.asarray(is_one[np.flatnonzero(is_linked)].sum(axis=0))
    telling = np.flatnonzero((num_at_targets == is_target.sum()) & (num_at_any == is_target.sum()))
    return np.asarray(is_one[:, telling[:1]].sum(axis=1)) > 0 if len(telling) else is_target


def is_named_after(header: str, type_name: str) -> bool:
    return _noun(header) == _noun(type_name) != ""


def _noun(header: str) -> str:
    """`movie` for `movieId` or `Movie ID`."""
    return "_".join(word for word in _words(header) if word not in ID_WORDS)


def _words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-z]{4})(?=id$)", " ", header)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _suggest_two_types(headers: list[str], nouns: list[str]) -> bool:
    first, second = (set(noun.split("_")) - {""} for noun in nouns)
    if not first or not second or first & second or (first | second) & ROLES:
        return False
    are_ids = all(ID_WORDS.intersection(_words(header)) - {"name"} for header in headers)
    return are_ids or bool((first | second) & PEOPLE and (first | second) & THINGS)
