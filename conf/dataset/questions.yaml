defaults: [minesweeper, _self_]

name: Questions
