# Your own files: see docs/own-data.md. The options are those of `FileSettings`.
defaults:
  - /settings/dataset/file
  - _self_
