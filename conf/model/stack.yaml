# @package model
# The layer stack for any conv: yours, or one of PyG's. On your own data it has the settings of gcn.
defaults:
  - base/stack
  - optional /on_own_data/stack@_global_: ${gnnbench.preset_file:}
