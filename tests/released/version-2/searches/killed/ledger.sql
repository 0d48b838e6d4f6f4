PRAGMA application_id = 1346587719;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('arguments','{"url": "http://shop.test/search", "form.q": "{q}", "form.page": "{page}", "pages": "1-", "each.q": ["tea", "cocoa", "coffee"], "key": ["name"], "items": ".product", "field.name": "h2", "field.price": ".price"}');
INSERT INTO "notes" VALUES('attempt','1');
INSERT INTO "notes" VALUES('column_types','{}');
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a url=http://shop.test/search -a ''form.q={q}'' -a ''form.page={page}'' -a pages=1- -a each.q=tea,cocoa,coffee -a key=name -a items=.product -a field.name=h2 -a field.price=.price"');
INSERT INTO "notes" VALUES('cookies','[["q=cocoa", {"version": 0, "name": "search", "value": "cocoa", "port": null, "port_specified": false, "domain": "shop.test", "domain_specified": false, "domain_initial_dot": false, "path": "/", "path_specified": false, "secure": false, "expires": null, "discard": true, "comment": null, "comment_url": null, "rfc2109": false}], ["q=tea", {"version": 0, "name": "search", "value": "tea", "port": null, "port_specified": false, "domain": "shop.test", "domain_specified": false, "domain_initial_dot": false, "path": "/", "path_specified": false, "secure": false, "expires": null, "discard": true, "comment": null, "comment_url": null, "rfc2109": false}]]');
INSERT INTO "notes" VALUES('finished','false');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('identity','"10e4a7a78f67f517a64277b17fa8afa69def072a3b46a3398e431a05628b95ae"');
INSERT INTO "notes" VALUES('key:0ef5b9baef8bb7bf727266f6','"8f7a37a8a33088ffe1531fd5"');
INSERT INTO "notes" VALUES('key:17f47b480bca5bedf0c940b7','"1c2acb5834e041d4137d33d0"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"1ee7bf1147113adc0f43fe2b"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"5f9e58ce495dbc3b5491a3ab"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"3e4aa9d970cddb119e43c55b"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"1d190fdc5ae45b480ca54469"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"b920da15a201a8d5c37f081b"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"ee4f8cfae215b5b1d575151d"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"d4fbae89a9113337bbd80a9c"');
INSERT INTO "notes" VALUES('list:q=cocoa','{"pages": 1, "rows": 0, "repeated_rows": 0, "most_rows": 0, "is_whole": true, "total": null, "empty_in_a_row": 1, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [], "last_with_rows": -1, "end": "a page that found nothing", "end_url": "http://shop.test/search", "end_number": 1}');
INSERT INTO "notes" VALUES('list:q=tea','{"pages": 3, "rows": 9, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["22ce835fc18a", "16584e87fe92", "ce5a4fa02314"], ["899618a0029d", "ede04324a6a9"]], "last_with_rows": 3, "end": "", "end_url": "", "end_number": null}');
INSERT INTO "notes" VALUES('list_look','["HTML", [], [], true, true, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [848, 4015522693, 4126507414], "skipped.jsonl": [0, 0, 0], "items.jsonl": [765, 2664036544, 2426986672], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [2417, 2805364289, 2121412745]}');
INSERT INTO "notes" VALUES('page:1bee6cdf6833412e00cabd64','[1276, "http://shop.test/search", "2026-12-29T06:37:06.326728+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 2, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=2\", \"shared\": {\"cb_kwargs.columns\": \"daa1d1a8-3\", \"cb_kwargs.usual_signs\": \"daa1d1a8-4\", \"cb_kwargs.usual\": \"daa1d1a8-5\"}}", false]');
INSERT INTO "notes" VALUES('page:1c43915353dcce0b34922ac1','[801, "http://shop.test/search", "2026-12-29T06:37:05.165964+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=cocoa\", \"polite_search\": \"q=cocoa\", \"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"name\": \"q=cocoa\", \"columns\": {\"q\": \"cocoa\"}, \"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"]}, \"body\": \"q=cocoa&page=1\", \"shared\": {\"cb_kwargs.columns\": \"daa1d1a8-1\"}}", false]');
INSERT INTO "notes" VALUES('page:65323619afb44729b20abac2','[1847, "http://shop.test/search", "2026-12-29T06:37:06.458252+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 3, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=3\", \"shared\": {\"cb_kwargs.columns\": \"daa1d1a8-6\", \"cb_kwargs.usual_signs\": \"daa1d1a8-7\", \"cb_kwargs.usual\": \"daa1d1a8-8\"}}", false]');
INSERT INTO "notes" VALUES('page:da515da2fe391ce7cfc7ab33','[232, "http://shop.test/search", "2026-12-29T06:37:04.798363+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"]}, \"body\": \"q=tea&page=1\", \"shared\": {\"cb_kwargs.columns\": \"daa1d1a8-0\"}}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], ["q"], false, false]');
INSERT INTO "notes" VALUES('rows:q=tea038c605763f09c5a22d591dc74fd6420','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea39025092c097958328d9d20ae5faf82e','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea81b37d7902dc6a60f8c446c683ad6c99','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=teac2fdc6887c3a9dfa3e8cb49e140b13d7','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tead4cda745275b65f4585b63dcbb19ff0c','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=teae53fe9faad7ce0e13549ff8a115e8e04','"http://shop.test/search"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"3b4ec9caf0f18d9edd561047b279ed43321a9017344ea3ff3a93b577a99e2bfd"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:37:02.061Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 9, "duplicates": 0, "start_items": 0, "position": 3, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    queue TEXT NOT NULL,        -- that of the host where its next hop goes
    priority INTEGER NOT NULL,
    arrival INTEGER NOT NULL,
    state INTEGER NOT NULL,
    attempt INTEGER NOT NULL,   -- the latest attempt at the run that asked for it
    request TEXT,               -- as first made; NULL if it lives in memory, or is done with
    hop TEXT,                   -- the redirect or retry that stands for it now
    reason TEXT
);
INSERT INTO "requests" VALUES(1,'da515da2fe391ce7cfc7ab33','http://shop.test/search','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'1c43915353dcce0b34922ac1','http://shop.test/search','shop.test','shop.test',0,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'13e4475146f823be57038d75','http://shop.test/search','shop.test','shop.test',-1,7,1,1,'{"url": "http://shop.test/search", "method": "POST", "meta": {"polite_is_query": true, "cookiejar": "q=coffee", "polite_search": "q=coffee", "polite_duplicate_means": "past_end", "is_start_request": true}, "cb_kwargs": {"name": "q=coffee", "columns": {"q": "coffee"}, "number": 1}, "callback": "parse", "errback": "page_failed", "headers": {"Content-Type": ["application/x-www-form-urlencoded"]}, "body": "q=coffee&page=1", "shared": {"cb_kwargs.columns": "daa1d1a8-2"}}','{"url": "http://shop.test/search", "method": "POST", "priority": -1, "meta": {"polite_is_query": true, "cookiejar": "q=coffee", "polite_search": "q=coffee", "polite_duplicate_means": "past_end", "is_start_request": true, "download_timeout": 30.0, "_scheme_proxy": true, "proxy": "http://127.0.0.1:55685", "polite_sent": 1, "download_slot": "shop.test", "download_latency": 0.09944774799998868, "polite_last_status": 500, "retry_times": 1}, "cb_kwargs": {"name": "q=coffee", "columns": {"q": "coffee"}, "number": 1}, "callback": "parse", "errback": "page_failed", "headers": {"Content-Type": ["application/x-www-form-urlencoded"], "Accept": ["text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"], "Accept-Language": ["en"], "User-Agent": ["PoliteCrawler/0.1.0"], "Accept-Encoding": ["gzip, deflate, br, zstd"]}, "body": "q=coffee&page=1", "shared": {"cb_kwargs.columns": "daa1d1a8-2"}}',NULL);
INSERT INTO "requests" VALUES(4,'1bee6cdf6833412e00cabd64','http://shop.test/search','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'65323619afb44729b20abac2','http://shop.test/search','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'67c22f74b34086e34c8413e5','http://shop.test/search','shop.test','shop.test',1,6,1,1,'{"url": "http://shop.test/search", "method": "POST", "priority": 1, "meta": {"polite_is_query": true, "cookiejar": "q=tea", "polite_search": "q=tea", "polite_duplicate_means": "past_end", "polite_is_ahead": false, "depth": 3}, "cb_kwargs": {"home": "shop.test", "name": "q=tea", "columns": {"q": "tea"}, "number": 4, "usual_signs": [], "usual": {"kind": "HTML", "is_closed": true, "has_frame": true}}, "callback": "parse", "errback": "page_failed", "headers": {"Content-Type": ["application/x-www-form-urlencoded"], "Referer": ["http://shop.test/search"]}, "body": "q=tea&page=4", "shared": {"cb_kwargs.columns": "daa1d1a8-9", "cb_kwargs.usual_signs": "daa1d1a8-10", "cb_kwargs.usual": "daa1d1a8-11"}}',NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
