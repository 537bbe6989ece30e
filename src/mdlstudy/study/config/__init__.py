"""The meaning of a config: its validation, and the studies that it defines."""
