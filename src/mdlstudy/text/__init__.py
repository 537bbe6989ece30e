"""N-gram language models: their code lengths, and how well they predict."""
