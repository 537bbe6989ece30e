"""What surrounds a running job: its command line, its dependency record and the run's lock."""
