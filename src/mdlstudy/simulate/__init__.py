"""Random truths, random candidates and the samples of a study."""
