defaults: [cs, _self_]

name: Physics
