"""Recipes and labelled data in, an ensemble folder out."""
