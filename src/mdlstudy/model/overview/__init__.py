"""A model as pictures: its marginal distributions, and the nodes of its graph."""
