defaults: [cora, _self_]

name: PubMed
