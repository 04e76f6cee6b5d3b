"""Prove, from a module's source, that a node's output depends only on what lies within some hops of the node."""
