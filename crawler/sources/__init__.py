"""Where start URLs come from: page ranges, files and sitemaps."""


class SourceError(ValueError):
    """The source cannot be read, for the reason given."""
