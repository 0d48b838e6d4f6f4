PRAGMA application_id = 1346587719;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('arguments','{"url": "http://shop.test/private", "items": "results", "next": "cursor", "cursor": "after", "field.name": "name", "field.price": "price", "header.Authorization": "Bearer ${TOKEN}", "key": ["name"]}');
INSERT INTO "notes" VALUES('attempt','1');
INSERT INTO "notes" VALUES('column_types','{}');
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a url=http://shop.test/private -a items=results -a next=cursor -a cursor=after -a field.name=name -a field.price=price -a ''header.Authorization=Bearer ${TOKEN}'' -a key=name"');
INSERT INTO "notes" VALUES('finished','false');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('identity','"b6abb37eb0571f21466805a660f573e06d0afbfd6c552a94ba8fae2b2f028335"');
INSERT INTO "notes" VALUES('kept:477be6d81682340d2c18904e','1215');
INSERT INTO "notes" VALUES('kept:58973038255fb40059d33d7b','232');
INSERT INTO "notes" VALUES('kept:698ee6fd460af8c5e7fd8aa7','720');
INSERT INTO "notes" VALUES('key:0ef5b9baef8bb7bf727266f6','"8f7a37a8a33088ffe1531fd5"');
INSERT INTO "notes" VALUES('key:17f47b480bca5bedf0c940b7','"1c2acb5834e041d4137d33d0"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"1ee7bf1147113adc0f43fe2b"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"5f9e58ce495dbc3b5491a3ab"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"3e4aa9d970cddb119e43c55b"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"1d190fdc5ae45b480ca54469"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"b920da15a201a8d5c37f081b"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"ee4f8cfae215b5b1d575151d"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"d4fbae89a9113337bbd80a9c"');
INSERT INTO "notes" VALUES('list:','{"pages": 3, "rows": 9, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["bebe6074abbc", "4377cd218eed", "c64d823dcb15"], ["899618a0029d", "ede04324a6a9"]], "last_with_rows": -1, "end": "", "end_url": "", "end_number": null}');
INSERT INTO "notes" VALUES('list_look','["a JSON object", [], ["results", "cursor"], false, false, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [677, 527456333, 3203046788], "skipped.jsonl": [0, 0, 0], "items.jsonl": [720, 2273017358, 2304900590], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [1706, 1857725769, 4183166081]}');
INSERT INTO "notes" VALUES('page:4d728b6397c72f1452a9fe35','[720, "http://shop.test/private?after=c1", "2026-12-29T06:37:54.448704+00:00", "parse", "{\"url\": \"http://shop.test/private?after=c1\", \"priority\": 1, \"meta\": {\"polite_headers\": {\"Authorization\": \"Bearer ${TOKEN}\"}, \"polite_home\": \"shop.test\", \"polite_duplicate_means\": \"past_end\", \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"usual_signs\": [], \"usual\": {\"kind\": \"a JSON object\", \"keys\": [\"results\", \"cursor\"]}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/private\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"e3621177-1\", \"cb_kwargs.usual\": \"e3621177-2\", \"cb_kwargs.usual.keys\": \"e3621177-3\", \"meta.polite_headers\": \"e3621177-4\"}}", false]');
INSERT INTO "notes" VALUES('page:60b4c0323672907bbd854995','[1215, "http://shop.test/private?after=c2", "2026-12-29T06:37:54.487389+00:00", "parse", "{\"url\": \"http://shop.test/private?after=c2\", \"priority\": 1, \"meta\": {\"polite_headers\": {\"Authorization\": \"Bearer ${TOKEN}\"}, \"polite_home\": \"shop.test\", \"polite_duplicate_means\": \"past_end\", \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"usual_signs\": [], \"usual\": {\"kind\": \"a JSON object\", \"keys\": [\"results\", \"cursor\"]}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/private?after=c1\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"e3621177-5\", \"cb_kwargs.usual\": \"e3621177-6\", \"cb_kwargs.usual.keys\": \"e3621177-7\", \"meta.polite_headers\": \"e3621177-8\"}}", false]');
INSERT INTO "notes" VALUES('page:bfcde5c809ab2fb52ea23e69','[232, "http://shop.test/private", "2026-12-29T06:37:54.398222+00:00", "parse", "{\"url\": \"http://shop.test/private\", \"meta\": {\"polite_headers\": {\"Authorization\": \"Bearer ${TOKEN}\"}, \"polite_home\": \"shop.test\", \"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"shared\": {\"meta.polite_headers\": \"e3621177-0\"}}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], [], false, false]');
INSERT INTO "notes" VALUES('rows:0afb961b5eede4742a795b76bd60b7e3','"http://shop.test/private?after=c1"');
INSERT INTO "notes" VALUES('rows:18d302334f50be82f4a825b9915b6d85','"http://shop.test/private?after=c2"');
INSERT INTO "notes" VALUES('rows:20f330c0459d9245c3cf49c9b546da8a','"http://shop.test/private"');
INSERT INTO "notes" VALUES('rows:39025092c097958328d9d20ae5faf82e','"http://shop.test/private?after=c2"');
INSERT INTO "notes" VALUES('rows:81b37d7902dc6a60f8c446c683ad6c99','"http://shop.test/private"');
INSERT INTO "notes" VALUES('rows:c2fdc6887c3a9dfa3e8cb49e140b13d7','"http://shop.test/private?after=c1"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"8275483c5479f8fac5ccc23e7a504b8d40df5009ecff1f75385c28ada6a6668a"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:37:53.537Z"');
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
INSERT INTO "requests" VALUES(1,'bfcde5c809ab2fb52ea23e69','http://shop.test/private','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'4d728b6397c72f1452a9fe35','http://shop.test/private?after=c1','shop.test','shop.test',1,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'60b4c0323672907bbd854995','http://shop.test/private?after=c2','shop.test','shop.test',1,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'33a967a6526bf430eed3f2ca','http://shop.test/private?after=c3','shop.test','shop.test',1,4,1,1,'{"url": "http://shop.test/private?after=c3", "priority": 1, "meta": {"polite_headers": {"Authorization": "Bearer ${TOKEN}"}, "polite_home": "shop.test", "polite_duplicate_means": "past_end", "depth": 3}, "cb_kwargs": {"home": "shop.test", "usual_signs": [], "usual": {"kind": "a JSON object", "keys": ["results", "cursor"]}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/private?after=c2"]}, "shared": {"cb_kwargs.usual_signs": "e3621177-9", "cb_kwargs.usual": "e3621177-10", "cb_kwargs.usual.keys": "e3621177-11", "meta.polite_headers": "e3621177-12"}}',NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
