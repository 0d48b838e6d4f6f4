"""The arguments of our spiders, as `scrapy crawl SPIDER --help` lists them."""

# Heading -> (example, meaning). The example begins with the argument's name.
Usage = dict[str, list[tuple[str, str]]]

_FILE_OPTIONS = [
    ("column=link", "the file's column of URLs, by name or number"),
    ("sheet=Shops", "the sheet of a workbook"),
    ("file_encoding=cp1252", "if the file's encoding is guessed wrongly"),
]
LIST_PAGES: Usage = {
    "What to fetch": [
        ("url='https://example.com/list?page={page}'", "one URL, or a template"),
        ("pages=1-200", "the numbers for {page}; 1- goes on until the list ends"),
        ("file=urls.txt", "a list of URLs: text, CSV, JSON or xlsx"),
        *_FILE_OPTIONS,
        ("sitemap=https://example.com/sitemap.xml", "the pages of a sitemap"),
        ("shard=2/4", "this share of the work"),
        ("render=auto", "use a browser for a list that JavaScript builds; or always"),
        ("recipe=shop.toml", "any of these arguments, from a file"),
    ],
    "Rows and columns": [
        ("items=.product", "the rows: CSS, XPath or JMESPath, or auto"),
        ("field.NAME=h2", "a column"),
        ("type.NAME=number", "or number:, date date:DMY date:MDY text"),
        ("types=auto", "columns of nothing but numbers or dates get that type"),
        ("follow='h2 a'", "each row's link to its own page, or auto"),
        ("detail.NAME=.description", "a column from that page"),
        ("download=image", "fetch the file that this column links to"),
        ("keep=text", "add the page's source to the item"),
        ("encoding=gbk", "for a site that declares a wrong one"),
    ],
    "Paging": [
        ("next=a.next", "the link or cursor to the next page, or auto"),
        ("cursor=after", "the query parameter that takes the cursor"),
        ("more=has_more", "the list goes on while this is true"),
        ("total=count", "the number of rows that the site states, or none"),
        ("empty=.no-results", "the site's notice that it found nothing"),
        ("lists='nav a'", "links to categories, each of which is a list"),
    ],
    "Searches and APIs": [
        ("each.NAME=Paris,Rome", "the values of {NAME}"),
        ("inputs=cities.csv", "a table whose columns are variables"),
        ("carry=sku,brand", "columns of file to copy into the items"),
        ("json='{\"page\": {page}}'", "POST this JSON"),
        ("form.NAME={city}", "POST this form field"),
        ("submit=auto", "load url, fill its form with form.NAME, and send it"),
        ("header.NAME='Bearer ${TOKEN}'", "a header; ${TOKEN} is read from the environment"),
        ("login_url=https://example.com/login", "sign in through that page's form"),
        ("login.NAME='${PASSWORD}'", "a field of that form"),
        ("cookies=cookies.txt", "a session that your browser has saved"),
        ("hosts=cdn.example.com", "further hosts that links may lead to, private ones too"),
    ],
    "Changes": [
        ("key=id", "what makes a row the same row; writes changes.jsonl"),
        ("ignore=views", "columns whose changes are no news"),
        ("stop=known", "end a list at its first page of known rows"),
    ],
}
RETRY: Usage = {
    "What to fetch again": [
        ("file=failed.jsonl", "or any list of URLs"),
        ("only=timeout,503", "only these reasons or statuses"),
        ("skip=404", "not these"),
        *_FILE_OPTIONS,
    ],
}
_WIDTH = 34


def names_in(usage: Usage) -> list[str]:
    return [example.partition("=")[0] for rows in usage.values() for example, _ in rows]


def describe(usage: Usage) -> str:
    lines = []
    for heading, rows in usage.items():
        lines += ["", f"{heading}:"]
        for example, meaning in rows:
            left = f"  -a {example}"
            lines += (
                [left.ljust(_WIDTH) + meaning]
                if len(left) < _WIDTH
                else [left, " " * _WIDTH + meaning]
            )
    return "\n".join(lines)
