# A folder of .npy files. The features stay on disk.
_target_: gnnbench.data.arrays.arrays
folder: ???
directed: false
