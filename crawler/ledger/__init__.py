"""Every request and its outcome, and the files that are kept in step with them."""
