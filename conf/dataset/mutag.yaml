defaults: [tu, _self_]

name: MUTAG
