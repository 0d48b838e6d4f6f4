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
INSERT INTO "notes" VALUES('compared_rows','15');
INSERT INTO "notes" VALUES('cookies','[["q=cocoa", {"version": 0, "name": "search", "value": "cocoa", "port": null, "port_specified": false, "domain": "shop.test", "domain_specified": false, "domain_initial_dot": false, "path": "/", "path_specified": false, "secure": false, "expires": null, "discard": true, "comment": null, "comment_url": null, "rfc2109": false}], ["q=coffee", {"version": 0, "name": "search", "value": "coffee", "port": null, "port_specified": false, "domain": "shop.test", "domain_specified": false, "domain_initial_dot": false, "path": "/", "path_specified": false, "secure": false, "expires": null, "discard": true, "comment": null, "comment_url": null, "rfc2109": false}], ["q=tea", {"version": 0, "name": "search", "value": "tea", "port": null, "port_specified": false, "domain": "shop.test", "domain_specified": false, "domain_initial_dot": false, "path": "/", "path_specified": false, "secure": false, "expires": null, "discard": true, "comment": null, "comment_url": null, "rfc2109": false}]]');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('full_page','3');
INSERT INTO "notes" VALUES('has_lost_paging','false');
INSERT INTO "notes" VALUES('identity','"10e4a7a78f67f517a64277b17fa8afa69def072a3b46a3398e431a05628b95ae"');
INSERT INTO "notes" VALUES('is_compared','true');
INSERT INTO "notes" VALUES('key:0ea6b015efae39617b8870b4','"b0ad74badd7b6b1408069212"');
INSERT INTO "notes" VALUES('key:0ef5b9baef8bb7bf727266f6','"8f7a37a8a33088ffe1531fd5"');
INSERT INTO "notes" VALUES('key:17f47b480bca5bedf0c940b7','"1c2acb5834e041d4137d33d0"');
INSERT INTO "notes" VALUES('key:2691ab614e0b2e89a41b9c78','"0cdfce42b0267f82490bda90"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"1ee7bf1147113adc0f43fe2b"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"5f9e58ce495dbc3b5491a3ab"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"3e4aa9d970cddb119e43c55b"');
INSERT INTO "notes" VALUES('key:8625cf2613df72fca322f00f','"404542934f15c682e9d5c8b3"');
INSERT INTO "notes" VALUES('key:88e73a47ed2f7418a92f166d','"c57b4c9b88722675192a983d"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"1d190fdc5ae45b480ca54469"');
INSERT INTO "notes" VALUES('key:a7800c04a44b941018df2b2e','"89c0686061800167ab745863"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"b920da15a201a8d5c37f081b"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"ee4f8cfae215b5b1d575151d"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"d4fbae89a9113337bbd80a9c"');
INSERT INTO "notes" VALUES('key:de59deb7d1f98840f1ec5080','"3e0d90ae9bb9aeb3cdf9b534"');
INSERT INTO "notes" VALUES('list:q=cocoa','{"pages": 1, "rows": 0, "repeated_rows": 0, "most_rows": 0, "is_whole": true, "total": null, "empty_in_a_row": 1, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [], "last_with_rows": -1, "end": "a page that found nothing", "end_url": "http://shop.test/search", "end_number": 1}');
INSERT INTO "notes" VALUES('list:q=coffee','{"pages": 1, "rows": 3, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["c7f90e58027c", "0a354c871850", "a8910fc5cf8a"], ["44289a7717d9", "6f959b7af2f5"]], "last_with_rows": 2, "end": "a page with no rows", "end_url": "http://shop.test/search", "end_number": 3}');
INSERT INTO "notes" VALUES('list:q=tea','{"pages": 4, "rows": 12, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["498a46032412", "98ace3a9cd37", "04ebe202bdb5"], ["1c7f299cb343", "6685b2c5f161"]], "last_with_rows": 5, "end": "a page with no rows", "end_url": "http://shop.test/search", "end_number": 6}');
INSERT INTO "notes" VALUES('list_look','["HTML", [], [], true, true, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [1272, 1248205692, 1502148919], "skipped.jsonl": [182, 1353621927, 1353621927], "items.jsonl": [1293, 2664036544, 2192940768], "failed.jsonl": [1907, 3828714658, 1215598189], "pages.warc.gz": [4511, 2949405670, 3835451456]}');
INSERT INTO "notes" VALUES('page:1bee6cdf6833412e00cabd64','[1276, "http://shop.test/search", "2026-12-29T06:36:47.230273+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 2, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=2\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-3\", \"cb_kwargs.usual_signs\": \"fbba093f-4\", \"cb_kwargs.usual\": \"fbba093f-5\"}}", false]');
INSERT INTO "notes" VALUES('page:1c43915353dcce0b34922ac1','[802, "http://shop.test/search", "2026-12-29T06:36:46.098295+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=cocoa\", \"polite_search\": \"q=cocoa\", \"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"name\": \"q=cocoa\", \"columns\": {\"q\": \"cocoa\"}, \"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"]}, \"body\": \"q=cocoa&page=1\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-1\"}}", false]');
INSERT INTO "notes" VALUES('page:1e7de155ebef2a89bbba43ca','[2417, "http://shop.test/search", "2026-12-29T06:36:53.284971+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=coffee\", \"polite_search\": \"q=coffee\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=coffee\", \"columns\": {\"q\": \"coffee\"}, \"number\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=coffee&page=2\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-12\"}}", false]');
INSERT INTO "notes" VALUES('page:27a4b7971030c93c3227c2df','[4035, "http://shop.test/search", "2026-12-29T06:36:53.522308+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 5}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 6, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=6\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-19\", \"cb_kwargs.usual_signs\": \"fbba093f-20\", \"cb_kwargs.usual\": \"fbba093f-21\"}}", false]');
INSERT INTO "notes" VALUES('page:626d870feb8135c76873be70','[2988, "http://shop.test/search", "2026-12-29T06:36:53.401716+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=coffee\", \"polite_search\": \"q=coffee\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=coffee\", \"columns\": {\"q\": \"coffee\"}, \"number\": 3, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=coffee&page=3\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-13\", \"cb_kwargs.usual_signs\": \"fbba093f-14\", \"cb_kwargs.usual\": \"fbba093f-15\"}}", false]');
INSERT INTO "notes" VALUES('page:65323619afb44729b20abac2','[1847, "http://shop.test/search", "2026-12-29T06:36:47.317417+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 3, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=3\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-6\", \"cb_kwargs.usual_signs\": \"fbba093f-7\", \"cb_kwargs.usual\": \"fbba093f-8\"}}", false]');
INSERT INTO "notes" VALUES('page:9debcaebd3f72b54f3d2cc06','[3465, "http://shop.test/search", "2026-12-29T06:36:53.442267+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 4}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 5, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=5\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-16\", \"cb_kwargs.usual_signs\": \"fbba093f-17\", \"cb_kwargs.usual\": \"fbba093f-18\"}}", false]');
INSERT INTO "notes" VALUES('page:da515da2fe391ce7cfc7ab33','[232, "http://shop.test/search", "2026-12-29T06:36:45.665763+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"]}, \"body\": \"q=tea&page=1\", \"shared\": {\"cb_kwargs.columns\": \"fbba093f-0\"}}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], ["q"], false, false]');
INSERT INTO "notes" VALUES('rows:q=coffee37eb64c80e5729e3b54b19b190cb0f12','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=coffeeb7db1cc758df50ec0c64cd3cae66cec2','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea038c605763f09c5a22d591dc74fd6420','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea38c030622bfedd53920f6bcebabf1f78','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea39025092c097958328d9d20ae5faf82e','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea5117cc4ea4879a657bb82c3429611aa9','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea81b37d7902dc6a60f8c446c683ad6c99','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=teac2fdc6887c3a9dfa3e8cb49e140b13d7','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tead4cda745275b65f4585b63dcbb19ff0c','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=teae53fe9faad7ce0e13549ff8a115e8e04','"http://shop.test/search"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"3b4ec9caf0f18d9edd561047b279ed43321a9017344ea3ff3a93b577a99e2bfd"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:36:43.130Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 15, "duplicates": 0, "start_items": 0, "position": 3, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(3,'13e4475146f823be57038d75','http://shop.test/search','shop.test','shop.test',-2,9,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(4,'1bee6cdf6833412e00cabd64','http://shop.test/search','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'65323619afb44729b20abac2','http://shop.test/search','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'67c22f74b34086e34c8413e5','http://shop.test/search','shop.test','shop.test',-1,10,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(7,'1e7de155ebef2a89bbba43ca','http://shop.test/search','shop.test','shop.test',1,11,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(8,'626d870feb8135c76873be70','http://shop.test/search','shop.test','shop.test',1,12,4,1,NULL,NULL,'past_end');
INSERT INTO "requests" VALUES(9,'9debcaebd3f72b54f3d2cc06','http://shop.test/search','shop.test','shop.test',1,13,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(10,'27a4b7971030c93c3227c2df','http://shop.test/search','shop.test','shop.test',1,14,4,1,NULL,NULL,'past_end');
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
