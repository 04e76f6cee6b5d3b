# @package _global_
# Its options are those of `NodeSettings`.
{}
