"""The posterior over DAGs: each has the weight 2^(−bits) for each of its topological orders."""
