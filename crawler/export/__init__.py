"""The items of a run, in the formats that people open."""
