"""`download`: the files that rows link to."""
