"""A project's spider that has the name of ours."""

from tests.differential import spiders


class Retry(spiders.Shop):
    name = "retry"
