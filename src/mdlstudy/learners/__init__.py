"""Learners, which turn a dataset into a model: a criterion with a search, a baseline or an average.

`pipeline.fit_model` runs one, and `registry.parse_learner` creates one from its specification.
"""
