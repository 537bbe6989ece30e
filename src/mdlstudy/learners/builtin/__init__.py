"""The built-in learners. Users refer to each by the name of its module."""
