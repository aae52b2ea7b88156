"""Fit members and the router to training rows."""
