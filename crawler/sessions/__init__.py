"""What a site remembers of us, and where it may lead us: sign-ins, searches and addresses."""
