"""Writers of the outcome files."""
