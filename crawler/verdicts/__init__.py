"""What an answer or an error means: served, refused, worth another try, or failed."""
