"""What the encoder misses, read from a picture of 112 x 112 cells: change in one place, steadiness and detail."""
