# Your own files: see docs/own-data.md. In a table with no header, columns are 0, 1, ... and -1 is the last.
_target_: gnnbench.data.files.read_files

edges: null # table with a row for each edge, or an adjacency matrix
nodes: null # table with a row for each node: id, features, target
features: null # more node features: a wide table, a long table or JSON lists of ids
graph: null # GraphML, GML or .npz, in place of edges
graphs: null # task=graph: table with a row for each graph, holding the target
series: null # task=forecast: table with a column for each node and a row for each step

target: null # column to predict, or a list of them
kind: null # classes, labels (yes or no) or values; by default, what the target looks like
directed: false

# Columns with a role. All but graph_id are found by their usual names.
id: null # node ids
source: null # where an edge starts
destination: null # where it ends
weight: null # edge weights
split: null # train, val or test, in the target's table
graph_id: null # task=graph: the graph that a row belongs to
time: null # dates or step numbers of the series
date_format: null # such as '%d/%m/%Y'

# Lists of columns, in which * stands for any text.
columns: null # the only ones to use as features
ignore: null # ones to leave out
categories: null # ones to encode as categories, whatever they look like

no_header: null # files whose first row is data, such as [edges]
unknown_nodes: null # add or drop; by default an unknown id is an error
repeated_edges: null # first or sum; by default rows that repeat an edge must agree
