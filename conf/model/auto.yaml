# @package _global_
# Trains networks, trees and label propagation, and blends them on validation: see docs/auto.md.
defaults: [/settings/model/ensemble, _self_]
