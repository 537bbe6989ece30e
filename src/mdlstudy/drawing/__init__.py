"""Graph layout and SVG, from plain values. It is below `model`, so that a model can draw itself."""
