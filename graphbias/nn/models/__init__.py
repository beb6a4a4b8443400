"""The architectures that ``gnn=`` names, one a file.

Each is made as ``gnn(channels, metadata)``, and called as ``module(x_dict, graph)``. A user's own
module is too. TPDG alone has a readout of its own, and so replaces the whole GNN branch.
"""
