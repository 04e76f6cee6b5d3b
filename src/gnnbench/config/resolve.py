"""From the config that Hydra has composed to a checked `JobConfig`. The untyped tree ends here."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from gnnbench.config.defaults import OPTIONS_OF_LISTS, defaults_of
from gnnbench.config.job import JobConfig, JobOptions, Names
from gnnbench.config.messages import suggest_key
from gnnbench.config.overrides import key_of, parse
from gnnbench.config.own_data import is_own_data
from gnnbench.config.pretrained import ADOPTED, adopted_settings, source_job
from gnnbench.errors import MissingSetting, UserError, did_you_mean
from gnnbench.own_code import key_for
from gnnbench.runs.migrations import FORMAT, derived_in_format_1
from gnnbench.runs.settings import flatten
from gnnbench.tasks.settings import BUILT_IN_METRICS, SharesSettings
from gnnbench.tree import Tree

LISTS = {"transforms": "transform", "augment": "augmentation"}  # each with the section that holds its options
REFERENCE = re.compile(r"\$\{([\w.]+)\}")
TYPED_SECTIONS = [*JobOptions.model_fields, *Names.model_fields, *LISTS.values(), "own_metric"]
MODEL_AND_TRAINING = ("model.", "optimizer.", "scheduler.", "trainer.", "loader.", "split.", "task.")
MISSPELLING_SIMILARITY = 0.8


def resolve(composed: DictConfig, choices: Mapping[str, str | None], overrides: Sequence[str], cwd: Path) -> JobConfig:
    """`composed` has no `hydra` section. `choices` are Hydra's: the option of each group."""
    written = flatten(cast(Tree, OmegaConf.to_container(composed)))
    try:
        tree = cast(Tree, OmegaConf.to_container(composed, resolve=True, throw_on_missing=True))
    except MissingMandatoryValue as error:
        raise MissingSetting(f"{error.full_key} needs a value.") from error
    except OmegaConfBaseException as error:
        raise UserError(f"Cannot compose the config: {error}") from error

    is_saved_job = "cwd" in tree
    if is_saved_job:
        _check_own_keys(tree.keys() & set(map(key_of, overrides)), written)
        tree = _as_new_job(tree, overrides, choices)
    else:
        _check_own_keys(set(tree), written)
        tree |= {"names": _names(choices, tree), "derived": _references(written), "overrides": list(overrides)}
    for key, section in LISTS.items():
        tree[section] = _options_of_listed(key, tree.get(key, []), tree.get(section, {}))
    tree["own_metric"] = _own_metrics(tree)

    JobConfig.check_model_suits_task(tree)
    own_data = is_own_data(tree["names"]["dataset"])
    config = JobConfig.from_tree(tree | {"format": FORMAT, "own_data": own_data, "cwd": str(cwd)})
    is_new_source = not is_saved_job or "init_from" in map(key_of, overrides)
    if config.init_from and config.model.is_network and is_new_source:
        config = _shaped_like_source(config, cwd)
    return _completed(config).with_absolute_paths(cwd)


def with_changes(config: JobConfig, arguments: Sequence[str], allowed: tuple[str, ...]) -> JobConfig:
    """A stored job's config, with new values for keys that start as one of `allowed` does."""
    tree = config.as_tree()
    keys = [key for key in flatten(tree) if key.startswith(allowed) and "_target_" not in key]
    if any(key.startswith("dataset.tables.") for key in keys):
        keys.append("dataset.tables")
    for override in map(parse, arguments):
        key = override.key_or_group
        if key not in keys or override.is_sweep_override() or override.is_delete():
            raise UserError(
                f"Cannot change {key} here: only one value each for {', '.join(allowed)}.{did_you_mean(key, keys)}"
            )
        _assign(tree, key, override.value())
    return JobConfig.from_tree(tree).with_absolute_paths(Path.cwd())


def _names(choices: Mapping[str, str | None], tree: Tree) -> dict[str, str | None]:
    names = {group: choices.get(group) for group in Names.model_fields}
    for group in ("dataset", "model", "task"):
        if names[group] is None and isinstance(tree.get(group), dict):  # written out in a primary config
            names[group] = str(tree[group].get("_target_")).rpartition(".")[2].removesuffix("Task").lower()
    if names["experiment"] == "none":
        names["experiment"] = None
    return names


def _references(written: Tree) -> dict[str, str]:
    """The keys whose value is just that of another, such as `scheduler.T_max: ${trainer.epochs}`."""
    matches = {key: REFERENCE.fullmatch(value) for key, value in written.items() if isinstance(value, str)}
    return {key: match[1] for key, match in matches.items() if match and match[1] in written}


def _as_new_job(tree: Tree, overrides: Sequence[str], choices: Mapping[str, str | None]) -> Tree:
    """A job's saved config with changes. A setting that followed a changed one follows it again."""
    changed = set(map(key_of, overrides))
    values = flatten(tree)
    derived = tree["derived"] if "derived" in tree else derived_in_format_1(values, set(map(key_of, tree["overrides"])))
    derived = {key: source for key, source in derived.items() if key in values and key not in changed}
    for key, source in derived.items():
        if source in changed:
            _assign(tree, key, values[source])
    names = tree["names"] | {group: choices[group] for group in Names.model_fields if choices.get(group)}
    outside_any_study = {"tune": None, "pruning": {}, "names": names | {"tune": None}}
    return tree | outside_any_study | {"derived": derived, "overrides": [*tree["overrides"], *overrides]}


def _check_own_keys(keys: set[str], written: Tree) -> None:
    """A key of the user's own is welcome, unless it looks like one of ours and no other setting refers to it."""
    interpolations = " ".join(value for value in written.values() if isinstance(value, str) and "${" in value)
    for key in keys - JobConfig.model_fields.keys():
        if re.search(rf"\b{re.escape(key)}\b", interpolations):
            continue
        misspelt = difflib.get_close_matches(key, TYPED_SECTIONS, n=1, cutoff=MISSPELLING_SIMILARITY)
        misplaced = [known for known in written if known.startswith(MODEL_AND_TRAINING) and known.endswith(f".{key}")]
        if misspelt or misplaced:
            raise UserError(f"Nothing reads the setting '{key}'.{suggest_key(key, misplaced or misspelt)}")


def _options_of_listed(key: str, names: object, section: Tree) -> Tree:
    """The options of the transforms or augmentations that are in use. A saved config lacks those of the others."""
    if not isinstance(names, list):
        return {}  # which validation will refuse
    available = {name: defaults_of(kind) for name, kind in OPTIONS_OF_LISTS[LISTS[key]].items()}
    for name, options in section.items():
        is_partial = name in available and isinstance(options, dict) and "_target_" not in options
        available[name] = available[name] | options if is_partial else options
    built_in = OPTIONS_OF_LISTS[LISTS[key]]
    available |= _named_by_import_path(names, available, built_in, LISTS[key])
    keys = [key_for(str(name), built_in) for name in names]
    for name in keys:
        if name not in available:
            hint = did_you_mean(name, available)
            raise UserError(
                f"{key} has no '{name}'.{hint} Choose from: {', '.join(available)}; "
                "or give a dotted name, such as torch_geometric.transforms.ToUndirected."
            )
    return {name: available[name] for name in keys}


def _own_metrics(tree: Tree) -> object:
    """The user's metrics. Each one that is defined is scored at the end, whether or not it is logged."""
    section, logged = tree.get("own_metric", {}), tree.get("log_metrics", [])
    if not isinstance(section, dict) or not isinstance(logged, list):
        return section  # validation will refuse it
    return section | _named_by_import_path([tree.get("metric"), *logged], section, BUILT_IN_METRICS, "own_metric")


def _named_by_import_path(names: Sequence[object], section: Tree, built_in: Collection[str], title: str) -> Tree:
    """An entry for each dotted name, with a `_target_` and with any options that `section` has for it."""
    entries: Tree = {}
    for name in names:
        if not isinstance(name, str) or "." not in name:
            continue
        key = key_for(name, built_in)
        options = entries.get(key) or section.get(key) or {}
        if not isinstance(options, dict) or options.get("_target_", name) != name:
            raise UserError(f"{title}.{key} is something else than {name}. Define that under another name in {title}.")
        entries[key] = {"_target_": name} | options
    for key, options in section.items():
        is_for_nothing = key not in entries and isinstance(options, dict) and "_target_" not in options
        if is_for_nothing and (hint := did_you_mean(key, entries)):
            raise UserError(f"Nothing reads {title}.{key}.{hint}")
    return entries


def _shaped_like_source(config: JobConfig, cwd: Path) -> JobConfig:
    job, source = source_job(cwd / Path(str(config.init_from)).expanduser())
    adopted = adopted_settings(config, source, typed=set(map(key_of, config.overrides)))
    tree = config.as_tree() | {"init_from": str(job.path), "derived": config.derived | dict.fromkeys(adopted, ADOPTED)}
    for key, value in adopted.items():
        _assign(tree, key, value)
    return JobConfig.from_tree(tree)


def _completed(config: JobConfig) -> JobConfig:
    """Fill in what follows from the other settings."""
    if isinstance(config.split, SharesSettings):
        task = config.task
        shares = {"val": config.split.val or task.val_share, "test": config.split.test or task.test_share}
        config = config.changed(split=config.split.model_copy(update=shares))
    if not config.model.is_network:
        config = config.changed(
            names=config.names.model_copy(update=dict.fromkeys(("optimizer", "scheduler", "loader", "loss")))
        )
    return config.with_fixed_threads() if config.runs > 1 else config


def _assign(tree: Tree, key: str, value: object) -> None:
    *sections, name = key.split(".")
    for section in sections:
        tree = tree[section]
    tree[name] = value
