"""What the user asked `list_pages` for: arguments, request templates and sources."""
