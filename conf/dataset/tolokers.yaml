defaults: [minesweeper, _self_]

name: Tolokers
