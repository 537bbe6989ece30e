"""The choice of cut points for numeric variables, by MDL. docs/bins.md gives the method."""
