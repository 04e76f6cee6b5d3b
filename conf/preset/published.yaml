# @package _global_
# Networks keep the settings of their own files, which are mostly the papers' for Cora.
{}
