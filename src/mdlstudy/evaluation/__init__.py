"""Sources of training data with a truth or held-out rows, and metrics of the learned models."""
