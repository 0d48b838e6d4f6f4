"""Whatever they are given, our parsers answer or refuse, clearly and quickly."""

import random

import pytest
from scrapy.exceptions import UsageError

from crawler.common.textfile import SourceError
from crawler.job.job import Job
from crawler.sources.files import UrlFile
from tests.support.fuzz import URL, VALID, check, mutated
from tests.support.pages import next_in_link_header


@pytest.mark.parametrize("parser", VALID, ids=lambda parser: parser.__name__)
def test_random_and_mutated_input(parser, tmp_path):
    for seed in range(200):
        check(parser, mutated(random.Random(seed), VALID[parser]), tmp_path)


@pytest.mark.parametrize(
    ("value", "problem"),
    [("9" * 100_000, "digits"), ("1e" + "9" * 30, "out of range"), ("[" * 5000, "levels deep")],
    ids=["digits", "exponent", "nesting"],
)
def test_an_absurd_value_in_a_json_list_is_refused(value, problem, tmp_path):
    (tmp_path / "urls").write_text(f'[{{"url": "{URL}", "n": {value}}}]')
    with pytest.raises(SourceError, match=problem):
        UrlFile(tmp_path / "urls")


@pytest.mark.parametrize(
    "line",
    [
        f"pages = {'9' * 5000}",
        f"items = '{'(' * 3000}'",
        f"items = 'a[{'9' * 5000}]'",
        "field.a = { selector = 'a', regex = 'a{99999999999}' }",
    ],
    ids=["number", "nesting", "index", "regex"],
)
def test_an_absurd_recipe_is_refused(line, tmp_path):
    (tmp_path / "recipe").write_text(f"url = '{URL}'\n{line}")
    with pytest.raises(UsageError, match=r"valid|regex"):
        Job.of({"recipe": str(tmp_path / "recipe")})


@pytest.mark.parametrize(
    "other",
    [b'</a>; rel=next; anchor="http://["', b"</a>; t*=a; t*0=b", b'</a>; t="' + b'\\"' * 100_000],
    ids=["anchor", "split", "unclosed"],
)
def test_a_malformed_link_does_not_hide_the_next_one(other):
    assert next_in_link_header(URL, [other + b", </2>; rel=next"]) == "http://a.test/2"
