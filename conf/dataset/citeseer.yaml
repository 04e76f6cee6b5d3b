defaults: [cora, _self_]

name: CiteSeer
