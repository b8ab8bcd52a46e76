"""Our work as an operator of PyTorch, which can differentiate, batch and compile it.

A plain tensor never comes here. A function turns to this package when `NeedsOperator` tells it
that a tensor has a derivative or no memory, or that PyTorch is recording. It then describes its
work as an `operation.Operation`, and hands that to `dispatch.apply`.
"""
