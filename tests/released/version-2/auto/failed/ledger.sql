PRAGMA application_id = 1346587719;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('arguments','{"url": "http://shop.test/list/tea", "items": "auto", "next": "auto", "key": ["link"]}');
INSERT INTO "notes" VALUES('attempt','1');
INSERT INTO "notes" VALUES('chosen','{"items": "li.product", "field.title": "h2 a", "field.link": "h2 a::attr(href)", "field.price": ".price"}');
INSERT INTO "notes" VALUES('chosen_for','"80f0ef79ee629ef4c5e0993cb30d607319cacc4b0134abcb1eed931a8a786ba9"');
INSERT INTO "notes" VALUES('column_types','{}');
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a url=http://shop.test/list/tea -a items=auto -a next=auto -a key=link"');
INSERT INTO "notes" VALUES('compared_rows','9');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('full_page','3');
INSERT INTO "notes" VALUES('has_lost_paging','false');
INSERT INTO "notes" VALUES('identity','"149b4a2a418762c085663c9f4d84833e52ea3ab9ce9abe5d0fc787e5c9e9e2ca"');
INSERT INTO "notes" VALUES('is_compared','true');
INSERT INTO "notes" VALUES('kept:42887168264c66acdfce2d5c','233');
INSERT INTO "notes" VALUES('kept:534be0bec9fb3d76197f353b','845');
INSERT INTO "notes" VALUES('kept:7382819bca58c2b59694baf6','1460');
INSERT INTO "notes" VALUES('key:1bfedea4de1a8e3a15f3825e','"3088f3e65ab39365d21b0ffc"');
INSERT INTO "notes" VALUES('key:308e0d5560da9a8d3847ada0','"5e78aad60cc9dfe886e082c0"');
INSERT INTO "notes" VALUES('key:407f31b208822e61faa95d9c','"2a039cf587d13da58f38332e"');
INSERT INTO "notes" VALUES('key:64cc26a4f0aff649b95b53dd','"54e80b7aa9576969a9df0a95"');
INSERT INTO "notes" VALUES('key:925dae2a5c252721de305f81','"c63c07ef09c6122f85daad10"');
INSERT INTO "notes" VALUES('key:bd5ae46413179a01622477b2','"42fb257904b6339c67723acf"');
INSERT INTO "notes" VALUES('key:e839c3e7c051d87568625813','"95765c8b76e8f34e18d313a8"');
INSERT INTO "notes" VALUES('key:f1f4f551d0b99044c6b4f93f','"eecd0db0fe9e76cefa6d92a8"');
INSERT INTO "notes" VALUES('key:fff5757e6eef2e01b1e5f3b0','"a272775364abba8eecc47ccd"');
INSERT INTO "notes" VALUES('list:','{"pages": 3, "rows": 9, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 1, "fingerprint": [["a741fe8eb04f", "083a03f89fad", "10ee9a415169"], ["899618a0029d", "6ea1270a5df1", "ede04324a6a9"]], "last_with_rows": -1, "end": "a failure", "end_url": "http://shop.test/list/tea?page=4", "end_number": null}');
INSERT INTO "notes" VALUES('list_look','["HTML", [], [], true, true, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [674, 84147458, 2405254537], "skipped.jsonl": [0, 0, 0], "items.jsonl": [1095, 1416454441, 4281187061], "failed.jsonl": [821, 2850141210, 926452914], "pages.warc.gz": [2073, 2252097271, 1172378732]}');
INSERT INTO "notes" VALUES('page:3df73ed090b08c4bd6654e5c','[233, "http://shop.test/list/tea", "2026-12-29T06:36:45.658786+00:00", "parse", "{\"url\": \"http://shop.test/list/tea\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:8a2711e3a63132869b0e10b0','[1460, "http://shop.test/list/tea?page=3", "2026-12-29T06:36:46.309502+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=3\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea?page=2\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"d2d1fcf6-2\", \"cb_kwargs.usual\": \"d2d1fcf6-3\"}}", false]');
INSERT INTO "notes" VALUES('page:fdcec17006ccb00c4d2b8f07','[845, "http://shop.test/list/tea?page=2", "2026-12-29T06:36:46.255936+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=2\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"d2d1fcf6-0\", \"cb_kwargs.usual\": \"d2d1fcf6-1\"}}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["link"], [], false, false]');
INSERT INTO "notes" VALUES('rows:3941985142ad5220b72b9f970597370e','"http://shop.test/list/tea"');
INSERT INTO "notes" VALUES('rows:5994831bc831e0a68353506ccd27ad7c','"http://shop.test/list/tea?page=2"');
INSERT INTO "notes" VALUES('rows:bb54a9b25bf558a66beeec0cf99aa741','"http://shop.test/list/tea"');
INSERT INTO "notes" VALUES('rows:d022de708f7a4874a9a3a60502fbd535','"http://shop.test/list/tea?page=2"');
INSERT INTO "notes" VALUES('rows:d366907e983133bb5dc9cfd9853c6a16','"http://shop.test/list/tea?page=3"');
INSERT INTO "notes" VALUES('rows:ef042d35815d7524120ccf200214f1c8','"http://shop.test/list/tea?page=3"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"80f0ef79ee629ef4c5e0993cb30d607319cacc4b0134abcb1eed931a8a786ba9"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:36:43.019Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 9, "duplicates": 0, "start_items": 0, "position": 1, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(1,'3df73ed090b08c4bd6654e5c','http://shop.test/list/tea','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'fdcec17006ccb00c4d2b8f07','http://shop.test/list/tea?page=2','shop.test','shop.test',1,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'8a2711e3a63132869b0e10b0','http://shop.test/list/tea?page=3','shop.test','shop.test',1,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'877d72f132ac31276579ab7a','http://shop.test/list/tea?page=4','shop.test','shop.test',-1,6,3,1,NULL,NULL,'http_error');
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
