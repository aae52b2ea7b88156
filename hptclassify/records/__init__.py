"""Files of comments as records, and the text in a record. Every command reads through this package."""
