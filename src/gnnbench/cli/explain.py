"""Show which columns and edges a trained run relies on, or what moved one of its predictions.

python -m gnnbench explain RUN_DIR
python -m gnnbench explain RUN_DIR --id ID
python -m gnnbench explain RUN_DIR --id ID --id OTHER_ID    for an edge or a link
"""

import re
from pathlib import Path

from gnnbench.cli.arguments import TRUST_HELP, new_parser, show_notes
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.folder import find_jobs, finished_job
from gnnbench.runs.protect import check_outputs

MAX_IDS_IN_NAME = 40  # characters


def main(arguments: list[str]) -> None:
    parser = new_parser("explain", __doc__)
    parser.add_argument("folder", type=Path, metavar="RUN_DIR")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="where the files are now, or a device")
    parser.add_argument("--id", action="append", dest="ids", metavar="ID", help="explain this item's prediction")
    parser.add_argument("--target", metavar="NAME", help="with --id: the class, target or step ahead to explain")
    parser.add_argument("--out", type=Path, metavar="FILE", help="also write the table, .csv or .parquet")
    parser.add_argument("--figure", type=Path, metavar="FILE", help=".png or .pdf; by default in the run's folder")
    parser.add_argument("--seed", type=int, help="use this run alone")
    parser.add_argument("--passes", type=int, metavar="N", help="ask the model about this often; more is finer")
    parser.add_argument("--trust", action="store_true", help=TRUST_HELP)
    args = parser.parse_intermixed_args(arguments)
    if args.target is not None and not args.ids:
        raise UserError("--target chooses what to explain of one prediction, so it needs --id.")
    if args.figure and args.figure.suffix.lower() not in (".png", ".pdf"):
        raise UserError(f"End the name {args.figure} in .png or .pdf.")
    show_notes()
    job = finished_job(args.folder)
    figure = args.figure or job.path / _figure_name(args.ids)

    with importing():
        from gnnbench import api
        from gnnbench.explain.prediction import Explanation, explain_prediction
        from gnnbench.explain.ranking import Ranking, rank
        from gnnbench.explain.terminal import print_explanation, print_ranking
        from gnnbench.predict.writing import check_name, write_table

    if args.out:
        check_name(args.out)
    trained = api.load(job.path, *args.overrides, trust=args.trust).trained(seed=args.seed)
    check_outputs([args.out, figure], find_jobs(args.folder), [trained.config.as_tree()])
    result: Explanation | Ranking
    if args.ids:
        result = explain_prediction(trained, args.ids, args.target, args.passes)
        print_explanation(result)
    else:
        result = rank(trained, args.passes)
        print_ranking(result)

    print()
    if args.out:
        write_table(result.columns(), args.out)
        print(f"Wrote the table to {args.out}")
    figure.parent.mkdir(parents=True, exist_ok=True)
    result.draw(figure)
    print(f"Saved {figure}")


def _figure_name(ids: list[str] | None) -> str:
    if not ids:
        return "explain.png"
    safe_ids = re.sub(r"[^\w-]", "_", "_".join(ids))
    return f"explain_{safe_ids[:MAX_IDS_IN_NAME]}.png"
