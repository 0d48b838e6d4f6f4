"""`key`: which rows are the same, what has changed since the previous run, and who is told."""
