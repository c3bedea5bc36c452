"""Effects over time: curves with bands, and a cluster permutation test of their difference."""
