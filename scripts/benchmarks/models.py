"""Every model and option beside its plain form: the same model with `fast=false`, which runs PyG's own layers."""

from benchmarks.timing import chosen, header, interleaved, ours, row

OTHER = "dataset=synthetic dataset.num_nodes=8000 dataset.num_features=100 dataset.num_words=60 dataset.degree=20"
MODELS = [
    "gcn",
    "sage",
    "gat",
    "gatv2",
    "mlp",
    "cheb",
    "sgc",
    "appnp",
    "gcnii",
    "gin",
    "nn4g",
    "mpnn",
    "recurrent",
    "sse",
    "grand",
]
CASES = {f"Cora {model}": f"model={model}" for model in MODELS} | {
    "Cora sgc, PyG cached": "model=sgc +model.conv.cached=true",
    "Cora sage max": "model=sage model.conv.aggr=max",
    "Cora sage pool": "model=sage model.conv.aggr=pool",
    "Cora sage lstm": "model=sage model.conv.aggr=lstm",
    "Cora gcn, batch norm and skips": "model.num_layers=4 model.hidden_channels=48 model.norm=batch model.skip=true",
    "Cora gcn, every augmentation": "augment=[drop_edges,drop_nodes,mask_features]",
    "dense features gcn 3 x 40": f"{OTHER} model.num_layers=3 model.hidden_channels=40",
    "dense features gat 3 heads x 12": f"{OTHER} model=gat model.conv.heads=3 model.hidden_channels=36",
    "ESOL mpnn": "dataset=esol model=mpnn",
    "ESOL gat, edge features": "dataset=esol model=gat",
}


def main(only: str, device: str) -> None:
    header("Case", "plain ms", "gnnbench ms", "Ratio")
    for name in chosen(CASES, only):
        settings = f"{CASES[name]} device={device} threads=2"
        plain, fast = interleaved((ours, f"{settings} fast=false", 3), (ours, settings, 5), rounds=1)
        row(name, plain.ms, fast.ms, plain.ms / fast.ms)
