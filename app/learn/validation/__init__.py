"""From held-out scores to a choice, calibrated answers and an honest account of them."""
