"""Inference, sampling and formatting on exact values: numbers as well as states."""
