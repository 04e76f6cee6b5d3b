# @package _global_
# Networks get the settings of conf/on_own_data/.
{}
