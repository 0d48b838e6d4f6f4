"""Item pipelines. The add-on puts them before and after those of the project."""
