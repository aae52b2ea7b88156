"""The kinds of model that can vote: transformer, linear and frozen."""
