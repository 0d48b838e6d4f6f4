PRAGMA application_id = 1346587719;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('arguments','{"url": "http://shop.test/list/tea?page={page}", "pages": "1-5", "items": ".product", "key": ["name"], "field.name": {"selector": "h2", "required": true}, "field.price": ".price", "field.amount": {"selector": ".price", "regex": "[\\d.]+", "number": true}, "field.links": {"selector": "h2 a::attr(href)", "all": true}}');
INSERT INTO "notes" VALUES('attempt','1');
INSERT INTO "notes" VALUES('column_types','{"amount": "number"}');
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a recipe=recipe.toml"');
INSERT INTO "notes" VALUES('finished','false');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('identity','"d5d3f26c9a03a3f4fee202e4b60319a7f254865f992c7d2310eecc550f69cb92"');
INSERT INTO "notes" VALUES('kept:534be0bec9fb3d76197f353b','841');
INSERT INTO "notes" VALUES('kept:5524ae5583cd04f6dcc9ffab','232');
INSERT INTO "notes" VALUES('kept:7382819bca58c2b59694baf6','1456');
INSERT INTO "notes" VALUES('kept:7eb3dfd0dcc5c430f76cf73c','2070');
INSERT INTO "notes" VALUES('key:0ea6b015efae39617b8870b4','"6db44c8869c542fafe2c01f3"');
INSERT INTO "notes" VALUES('key:0ef5b9baef8bb7bf727266f6','"727e16548c409d5460aa7986"');
INSERT INTO "notes" VALUES('key:17f47b480bca5bedf0c940b7','"7846cf324a895537d62ad286"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"06130ebbbf55bebaf7b34e8f"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"5a66c2ca1901ffd6da261225"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"4ebde3c529fc977f6768829b"');
INSERT INTO "notes" VALUES('key:88e73a47ed2f7418a92f166d','"3908189064ffedfc25305ba0"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"dc42796a0797a0588934bbb4"');
INSERT INTO "notes" VALUES('key:a7800c04a44b941018df2b2e','"9a3d7ce9cc86d17c2459d065"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"d4ab60fd08f03ae9a79fb5ab"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"11a5c02c6270d4cd85ece6b9"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"53ad180f666bd6853fb82929"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [918, 3212219372, 3329459525], "skipped.jsonl": [0, 0, 0], "items.jsonl": [1704, 3202370704, 1073667252], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [2664, 1593880361, 4156080714]}');
INSERT INTO "notes" VALUES('page:0b6c92e6f00c441060b6cc44','[232, "http://shop.test/list/tea?page=1", "2026-12-29T06:38:34.909910+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=1\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:8a2711e3a63132869b0e10b0','[1456, "http://shop.test/list/tea?page=3", "2026-12-29T06:38:34.988940+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=3\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:b5a840aeeb0efa0a971177a7','[2070, "http://shop.test/list/tea?page=5", "2026-12-29T06:38:34.997556+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=5\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:fdcec17006ccb00c4d2b8f07','[841, "http://shop.test/list/tea?page=2", "2026-12-29T06:38:34.945860+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=2\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], [], false, false]');
INSERT INTO "notes" VALUES('settings','{"THROTTLE_HOSTS": {"shop.test": {"concurrency": 4, "refusal": [418, "Come back soon"]}}}');
INSERT INTO "notes" VALUES('source','"01025d80e9b2248fac2f85e43de7c55800d359ba8ca54fe83af49a358c13d8bc"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:38:33.765Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 12, "duplicates": 0, "start_items": 0, "position": 5, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(1,'0b6c92e6f00c441060b6cc44','http://shop.test/list/tea?page=1','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'fdcec17006ccb00c4d2b8f07','http://shop.test/list/tea?page=2','shop.test','shop.test',0,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'8a2711e3a63132869b0e10b0','http://shop.test/list/tea?page=3','shop.test','shop.test',0,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'877d72f132ac31276579ab7a','http://shop.test/list/tea?page=4','shop.test','shop.test',0,4,1,1,'{"url": "http://shop.test/list/tea?page=4", "meta": {"is_start_request": true}, "callback": "parse", "errback": "page_failed"}',NULL,NULL);
INSERT INTO "requests" VALUES(5,'b5a840aeeb0efa0a971177a7','http://shop.test/list/tea?page=5','shop.test','shop.test',0,5,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
