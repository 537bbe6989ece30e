"""Learning from data with missing values, by structural EM with sampled completions."""
