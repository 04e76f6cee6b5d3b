"""Describe and draw a data set, or draw a trained classifier's confusion matrix.

python -m gnnbench inspect dataset=citeseer
python -m gnnbench inspect RUN_DIR
"""

from pathlib import Path
from typing import Any

from gnnbench.cli.arguments import parser, show_notes
from gnnbench.config.compose import Composer
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.folder import JobFolder, finished_job, read_json
from gnnbench.runs.protect import check_outputs


def main(arguments: list[str]) -> None:
    reader = parser("inspect", __doc__, overrides=True)
    reader.add_argument("--out", type=Path, metavar="FILE", help="the figure, .png or .pdf; by default in output_dir")
    args = reader.parse_intermixed_args(arguments)
    if args.out and args.out.suffix.lower() not in (".png", ".pdf"):
        raise UserError(f"End the name {args.out} in .png or .pdf.")
    if len(args.overrides) == 1 and Path(args.overrides[0]).is_dir():
        return _confusion(finished_job(Path(args.overrides[0])), args.out)
    composer = Composer(args.config_dir)
    config = composer.compose(overrides := composer.expand(args.overrides, multirun=False)[0])
    if config["names"]["task"] == "node" and config["dataset"].get("target", "") is None:  # files with no labels
        config = composer.compose([*overrides, "task=forecast" if config["dataset"]["series"] else "task=link"])
    _describe(config, args.out)


def _describe(config: dict[str, Any], out: Path | None) -> None:
    with importing():
        from gnnbench.jobs import build
        from gnnbench.pictures.graph import draw_graph
        from gnnbench.pictures.propagation import draw_propagation, is_tiny
        from gnnbench.summary import describe

    show_notes()
    data = build.dataset(config)
    try:
        task = build.task(config | {"transforms": []}, data, config["seed"])
        sizes, remark = {name: len(examples.y) for name, examples in task.examples.items()}, []
    except UserError as error:  # data that cannot be trained on is all the more worth a look
        sizes, remark = {}, [("Split", str(error))]
    rows = describe(data, sizes) + remark
    width = max(len(label) for label, _ in rows)
    print("\n".join(f"{label:{width}}  {text}" for label, text in rows))
    out = out or Path(config["output_dir"]) / f"inspect_{config['names']['dataset']}.png"
    steps = out.with_stem(f"{out.stem}_propagation") if is_tiny(data) else None
    check_outputs([out, steps], configs=[config])
    out.parent.mkdir(parents=True, exist_ok=True)
    draw_graph(data, out)
    print(f"\nSaved {out}")
    if steps:
        draw_propagation(data, steps)
        print(f"Saved {steps}")


def _confusion(job: JobFolder, out: Path | None) -> None:
    import numpy as np

    from gnnbench.pictures.confusion import draw_confusion

    files = [job.run(run["seed"]).path / "confusion.json" for run in job.result()["runs"]]
    if not files[0].exists():
        raise UserError(
            f"{job.path} is not a run of a classifier with at most 1,000 classes, so it has no confusion matrix."
        )
    matrices, out = [read_json(file) for file in files], out or job.path / "confusion.png"
    check_outputs([out], [job])
    out.parent.mkdir(parents=True, exist_ok=True)
    draw_confusion(np.sum([matrix["counts"] for matrix in matrices], axis=0), matrices[0]["classes"], out)
    print(f"Saved {out}")
