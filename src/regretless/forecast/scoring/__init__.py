"""Losses that add up, and the scores, oracles and bound that `finish` makes of them."""
