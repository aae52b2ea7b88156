"""Training rows: read from files, filled in from templates, or derived from other rows."""
