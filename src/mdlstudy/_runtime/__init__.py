"""Infrastructure that knows nothing of networks: compilation, threads, progress, errors, limits."""
