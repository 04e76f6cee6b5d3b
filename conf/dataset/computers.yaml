defaults: [photo, _self_]

name: Computers
