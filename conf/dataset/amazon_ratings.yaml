defaults: [roman_empire, _self_]

name: Amazon-ratings
