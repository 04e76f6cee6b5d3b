"""Describe and draw a data set, or draw a trained classifier's confusion matrix.

python -m gnnbench inspect dataset=citeseer
python -m gnnbench inspect RUN_DIR
"""

from pathlib import Path

from gnnbench.cli.arguments import add_overrides, new_parser, show_notes
from gnnbench.config.compose import Composer
from gnnbench.config.job import JobConfig
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.files import read_json
from gnnbench.runs.folder import JobFolder, finished_job
from gnnbench.runs.protect import check_outputs
from gnnbench.tasks.settings import task_for


def main(arguments: list[str]) -> None:
    parser = new_parser("inspect", __doc__)
    add_overrides(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="the figure, .png or .pdf; by default in output_dir")
    args = parser.parse_intermixed_args(arguments)
    if args.out and args.out.suffix.lower() not in (".png", ".pdf"):
        raise UserError(f"End the name {args.out} in .png or .pdf.")
    if len(args.overrides) == 1 and Path(args.overrides[0]).is_dir():
        _draw_confusion(finished_job(Path(args.overrides[0])), args.out)
        return
    composer = Composer(ConfigSearch(tuple(args.config_dir)))
    config = composer.compose(args.overrides)
    if config.task.labels_on == "node" and not config.dataset.has_labels:  # the default task would refuse the data
        config = composer.compose([*args.overrides, f"task={task_for(None, config.dataset.has_series)}"])
    _describe(config, args.out)


def _describe(config: JobConfig, out: Path | None) -> None:
    with importing():
        from gnnbench.jobs import build
        from gnnbench.pictures.graph import draw_graph
        from gnnbench.pictures.propagation import draw_propagation, is_tiny
        from gnnbench.summary import describe

    show_notes()
    data = build.dataset(config)
    try:
        task = build.task(config.changed(transforms=[]), data, config.seed)
        rows = describe(data, {split: len(examples.y) for split, examples in task.examples.items()})
    except UserError as error:  # data that cannot be trained on is all the more worth a look
        rows = [*describe(data, {}), ("Split", str(error))]
    width = max(len(label) for label, _ in rows)
    for label, text in rows:
        print(f"{label:{width}}  {text}")

    out = out or Path(config.output_dir) / f"inspect_{config.names.dataset}.png"
    propagation_out = out.with_stem(f"{out.stem}_propagation") if is_tiny(data) else None
    check_outputs([out, propagation_out], configs=[config.as_tree()])
    out.parent.mkdir(parents=True, exist_ok=True)
    draw_graph(data, out)
    print(f"\nSaved {out}")
    if propagation_out:
        draw_propagation(data, propagation_out)
        print(f"Saved {propagation_out}")


def _draw_confusion(job: JobFolder, out: Path | None) -> None:
    import numpy as np

    from gnnbench.pictures.confusion import draw_confusion

    files = [job.run(run["seed"]).path / "confusion.json" for run in job.result()["runs"]]
    if not files[0].exists():
        raise UserError(
            f"{job.path} is not a run of a classifier with at most 1,000 classes, so it has no confusion matrix."
        )
    matrices = [read_json(file) for file in files]
    out = out or job.path / "confusion.png"
    check_outputs([out], [job])
    out.parent.mkdir(parents=True, exist_ok=True)
    draw_confusion(np.sum([matrix["counts"] for matrix in matrices], axis=0), matrices[0]["classes"], out)
    print(f"Saved {out}")
