"""Structure search: the strategies, and the exact and local algorithms that they combine."""
