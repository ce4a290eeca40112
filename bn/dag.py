from bn.graphs.dag import topological_order

__all__ = ["topological_order"]
