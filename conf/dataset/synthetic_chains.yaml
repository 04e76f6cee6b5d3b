defaults:
  - /settings/dataset/synthetic_chain
  - _self_
