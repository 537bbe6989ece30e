"""The average of networks under `hybrid`, which builds on the built-in learners."""
