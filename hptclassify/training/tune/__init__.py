"""Fit each vote to held-out rows: offsets, weights, calibration, forest and screen."""
