"""Local search: hill climbing over edges, and iterated local search over variable orders."""
