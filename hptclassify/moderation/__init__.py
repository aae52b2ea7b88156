"""What follows labelling: queues for people, ensembles adapted to their decisions, and counts."""
