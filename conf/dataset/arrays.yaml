# A folder of .npy files. The options are those of `ArraySettings`.
defaults:
  - /settings/dataset/array
  - _self_
