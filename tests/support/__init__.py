"""Slow literal references, example inputs and other helpers that the tests share."""
