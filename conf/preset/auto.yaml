# @package _global_
# `own_data` on your own data, unless a shipped experiment is chosen, and `published` otherwise.
{}
