"""Distributions over a schema's variables: a network, or an average of networks."""
