# Any PyG data set: dataset=pyg dataset._target_=torch_geometric.datasets.WebKB +dataset.name=Texas
_target_: ???
