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
INSERT INTO "notes" VALUES('compared_rows','21');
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
INSERT INTO "notes" VALUES('key:3bd6e3bccb7cbb6a81727d53','"65185b634bf173121572c99a"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"1ee7bf1147113adc0f43fe2b"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"5f9e58ce495dbc3b5491a3ab"');
INSERT INTO "notes" VALUES('key:686106e2187fc39ac69b865c','"250546cc1fa9204f444e3e3f"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"3e4aa9d970cddb119e43c55b"');
INSERT INTO "notes" VALUES('key:8625cf2613df72fca322f00f','"404542934f15c682e9d5c8b3"');
INSERT INTO "notes" VALUES('key:88e73a47ed2f7418a92f166d','"c57b4c9b88722675192a983d"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"1d190fdc5ae45b480ca54469"');
INSERT INTO "notes" VALUES('key:a7800c04a44b941018df2b2e','"89c0686061800167ab745863"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"b920da15a201a8d5c37f081b"');
INSERT INTO "notes" VALUES('key:b3b23ac52e2db5a579cc2e8f','"d91183d1149c4d3131604fac"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"ee4f8cfae215b5b1d575151d"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"d4fbae89a9113337bbd80a9c"');
INSERT INTO "notes" VALUES('key:de59deb7d1f98840f1ec5080','"3e0d90ae9bb9aeb3cdf9b534"');
INSERT INTO "notes" VALUES('key:dee1c29a7362e6332ef06de9','"f928c491ba2d464f06c5b20a"');
INSERT INTO "notes" VALUES('key:df2a8ca45f86e748311ce705','"b486caf262f0818bfc822921"');
INSERT INTO "notes" VALUES('key:e752ff44d7567e3d411491e2','"0d9b4d8235973c0e9f199c62"');
INSERT INTO "notes" VALUES('list:q=cocoa','{"pages": 1, "rows": 0, "repeated_rows": 0, "most_rows": 0, "is_whole": true, "total": null, "empty_in_a_row": 1, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [], "last_with_rows": -1, "end": "a page that found nothing", "end_url": "http://shop.test/search", "end_number": 1}');
INSERT INTO "notes" VALUES('list:q=coffee','{"pages": 2, "rows": 6, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["c7f90e58027c", "0a354c871850", "a8910fc5cf8a"], ["44289a7717d9", "6f959b7af2f5"]], "last_with_rows": 2, "end": "a page with no rows", "end_url": "http://shop.test/search", "end_number": 3}');
INSERT INTO "notes" VALUES('list:q=tea','{"pages": 5, "rows": 15, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["498a46032412", "98ace3a9cd37", "04ebe202bdb5"], ["1c7f299cb343", "6685b2c5f161"]], "last_with_rows": 5, "end": "a page with no rows", "end_url": "http://shop.test/search", "end_number": 6}');
INSERT INTO "notes" VALUES('list_look','["HTML", [], [], true, true, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [1695, 28099750, 3070664230], "skipped.jsonl": [182, 1353621927, 1353621927], "items.jsonl": [1821, 2664036544, 2969574246], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [5649, 940475106, 1069782793]}');
INSERT INTO "notes" VALUES('page:13e4475146f823be57038d75','[802, "http://shop.test/search", "2026-12-29T06:36:34.814423+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=coffee\", \"polite_search\": \"q=coffee\", \"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"name\": \"q=coffee\", \"columns\": {\"q\": \"coffee\"}, \"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"]}, \"body\": \"q=coffee&page=1\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-2\"}}", false]');
INSERT INTO "notes" VALUES('page:1bee6cdf6833412e00cabd64','[1850, "http://shop.test/search", "2026-12-29T06:36:35.913303+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 2, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=2\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-3\", \"cb_kwargs.usual_signs\": \"938b570e-4\", \"cb_kwargs.usual\": \"938b570e-5\"}}", false]');
INSERT INTO "notes" VALUES('page:1c43915353dcce0b34922ac1','[1375, "http://shop.test/search", "2026-12-29T06:36:34.782905+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=cocoa\", \"polite_search\": \"q=cocoa\", \"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"name\": \"q=cocoa\", \"columns\": {\"q\": \"cocoa\"}, \"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"]}, \"body\": \"q=cocoa&page=1\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-1\"}}", false]');
INSERT INTO "notes" VALUES('page:1e7de155ebef2a89bbba43ca','[2421, "http://shop.test/search", "2026-12-29T06:36:35.945435+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=coffee\", \"polite_search\": \"q=coffee\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=coffee\", \"columns\": {\"q\": \"coffee\"}, \"number\": 2, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=coffee&page=2\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-6\", \"cb_kwargs.usual_signs\": \"938b570e-7\", \"cb_kwargs.usual\": \"938b570e-8\"}}", false]');
INSERT INTO "notes" VALUES('page:27a4b7971030c93c3227c2df','[5174, "http://shop.test/search", "2026-12-29T06:36:36.265091+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 5}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 6, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=6\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-21\", \"cb_kwargs.usual_signs\": \"938b570e-22\", \"cb_kwargs.usual\": \"938b570e-23\"}}", false]');
INSERT INTO "notes" VALUES('page:626d870feb8135c76873be70','[4131, "http://shop.test/search", "2026-12-29T06:36:36.035557+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=coffee\", \"polite_search\": \"q=coffee\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=coffee\", \"columns\": {\"q\": \"coffee\"}, \"number\": 3, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=coffee&page=3\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-12\", \"cb_kwargs.usual_signs\": \"938b570e-13\", \"cb_kwargs.usual\": \"938b570e-14\"}}", false]');
INSERT INTO "notes" VALUES('page:65323619afb44729b20abac2','[2993, "http://shop.test/search", "2026-12-29T06:36:36.032287+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 3, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=3\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-9\", \"cb_kwargs.usual_signs\": \"938b570e-10\", \"cb_kwargs.usual\": \"938b570e-11\"}}", false]');
INSERT INTO "notes" VALUES('page:67c22f74b34086e34c8413e5','[3562, "http://shop.test/search", "2026-12-29T06:36:36.116447+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 3}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 4, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=4\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-15\", \"cb_kwargs.usual_signs\": \"938b570e-16\", \"cb_kwargs.usual\": \"938b570e-17\"}}", false]');
INSERT INTO "notes" VALUES('page:9debcaebd3f72b54f3d2cc06','[4606, "http://shop.test/search", "2026-12-29T06:36:36.185141+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"priority\": 1, \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 4}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 5, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"], \"Referer\": [\"http://shop.test/search\"]}, \"body\": \"q=tea&page=5\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-18\", \"cb_kwargs.usual_signs\": \"938b570e-19\", \"cb_kwargs.usual\": \"938b570e-20\"}}", false]');
INSERT INTO "notes" VALUES('page:da515da2fe391ce7cfc7ab33','[232, "http://shop.test/search", "2026-12-29T06:36:34.368366+00:00", "parse", "{\"url\": \"http://shop.test/search\", \"method\": \"POST\", \"meta\": {\"polite_is_query\": true, \"cookiejar\": \"q=tea\", \"polite_search\": \"q=tea\", \"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"name\": \"q=tea\", \"columns\": {\"q\": \"tea\"}, \"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Content-Type\": [\"application/x-www-form-urlencoded\"]}, \"body\": \"q=tea&page=1\", \"shared\": {\"cb_kwargs.columns\": \"938b570e-0\"}}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], ["q"], false, false]');
INSERT INTO "notes" VALUES('rows:q=coffee2418c0543431ef6abc4ec5477f8f28e9','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=coffee37eb64c80e5729e3b54b19b190cb0f12','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=coffee77e4b5056b3ad9e3829a395e2b5cbaf3','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=coffeeb7db1cc758df50ec0c64cd3cae66cec2','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea038c605763f09c5a22d591dc74fd6420','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea1567cbcc66ac061c7ae8045ee8f577ad','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea38c030622bfedd53920f6bcebabf1f78','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea39025092c097958328d9d20ae5faf82e','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea5117cc4ea4879a657bb82c3429611aa9','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tea81b37d7902dc6a60f8c446c683ad6c99','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=teab96559935d09ceeefcb87664e7b33526','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=teac2fdc6887c3a9dfa3e8cb49e140b13d7','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=tead4cda745275b65f4585b63dcbb19ff0c','"http://shop.test/search"');
INSERT INTO "notes" VALUES('rows:q=teae53fe9faad7ce0e13549ff8a115e8e04','"http://shop.test/search"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"3b4ec9caf0f18d9edd561047b279ed43321a9017344ea3ff3a93b577a99e2bfd"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:36:31.894Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 21, "duplicates": 0, "start_items": 0, "position": 3, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(3,'13e4475146f823be57038d75','http://shop.test/search','shop.test','shop.test',0,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'1bee6cdf6833412e00cabd64','http://shop.test/search','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'1e7de155ebef2a89bbba43ca','http://shop.test/search','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'65323619afb44729b20abac2','http://shop.test/search','shop.test','shop.test',1,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'626d870feb8135c76873be70','http://shop.test/search','shop.test','shop.test',1,7,4,1,NULL,NULL,'past_end');
INSERT INTO "requests" VALUES(8,'67c22f74b34086e34c8413e5','http://shop.test/search','shop.test','shop.test',1,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'9debcaebd3f72b54f3d2cc06','http://shop.test/search','shop.test','shop.test',1,9,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(10,'27a4b7971030c93c3227c2df','http://shop.test/search','shop.test','shop.test',1,10,4,1,NULL,NULL,'past_end');
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
