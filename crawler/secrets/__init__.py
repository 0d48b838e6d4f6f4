"""Passwords, keys and tokens: filled in as a request leaves, and hidden everywhere else."""
