"""Cleaning, preprocessing, windows and scripts: pure functions of one text."""
