# Cross-entropy for classes and yes-or-no labels, and the squared error for values. The options are those of `LossSettings`.
kind: auto
