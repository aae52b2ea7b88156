"""Lines in and out, in order. Knows nothing of models."""
