from bn.io.bif import BayesianNetwork, Node, read_bif

__all__ = ["BayesianNetwork", "Node", "read_bif"]
