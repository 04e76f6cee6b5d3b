"""Write a trained run's predictions, averaged over its seeds.

python -m gnnbench predict RUN_DIR --out predictions.csv
python -m gnnbench predict RUN_DIR --out new.csv dataset.nodes=new_nodes.csv dataset.edges=new_edges.csv
"""

import os
from pathlib import Path

from gnnbench.cli.arguments import TRUST_HELP, new_parser, show_notes
from gnnbench.machine import importing
from gnnbench.runs.folder import find_jobs, finished_job
from gnnbench.runs.protect import check_outputs


def main(arguments: list[str]) -> None:
    parser = new_parser("predict", __doc__)
    parser.add_argument("folder", type=Path, metavar="RUN_DIR")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="new files, or a device")
    parser.add_argument("--out", type=Path, default=Path("predictions.csv"), metavar="FILE", help=".csv or .parquet")
    parser.add_argument("--seed", type=int, help="use this run alone")
    parser.add_argument("--pairs", type=Path, metavar="FILE", help="links: score these pairs of ids")
    parser.add_argument("--top", type=int, default=10, metavar="K", help="links: list this many new ones for each node")
    parser.add_argument("--nodes", metavar="IDS", help="links: only for these, as a,b,c or in a file's first column")
    parser.add_argument("--examples", action="store_true", help="links and forecasts: write what the run was scored on")
    parser.add_argument("--embeddings", type=Path, metavar="FILE", help="also write the last hidden states")
    parser.add_argument("--projector", action="store_true", help="also leave them for TensorBoard's projector")
    parser.add_argument("--trust", action="store_true", help=TRUST_HELP)
    args = parser.parse_intermixed_args(arguments)
    show_notes()
    job = finished_job(args.folder)

    with importing():
        from gnnbench import api
        from gnnbench.data.files import read_nodes, read_pairs
        from gnnbench.predict.embeddings import embeddings, write_projector
        from gnnbench.predict.request import Request
        from gnnbench.predict.table import table_and_score
        from gnnbench.predict.writing import check_name, write_table

    trained = api.load(job.path, *args.overrides, trust=args.trust).trained(seed=args.seed)
    for out in filter(None, (args.out, args.embeddings)):
        check_name(out)
    node_file = Path(args.nodes) if args.nodes and os.path.isfile(args.nodes) else None  # noqa: PTH113  it may be too long
    inputs = [args.pairs, node_file]
    check_outputs([args.out, args.embeddings], find_jobs(args.folder), [trained.config.as_tree()], inputs)
    states = embeddings(trained) if args.embeddings else None
    pairs = read_pairs(args.pairs, trained.given) if args.pairs else None
    nodes = read_nodes(node_file or args.nodes.split(","), trained.given) if args.nodes else None
    columns, score = table_and_score(trained, Request(pairs, args.top, nodes, args.examples))
    write_table(columns, args.out)
    print(f"Wrote {len(columns['id']):,} rows to {args.out}")
    if score:
        print(score)
    if states is not None:
        write_table(states, args.embeddings)
        print(f"Wrote the embeddings to {args.embeddings}")
    if args.projector:
        write_projector(trained, job.path / "projector")
        print(f"Projector:  tensorboard --logdir {job.path / 'projector'}")
