defaults: [tu, _self_]

name: ENZYMES
attributes: true
