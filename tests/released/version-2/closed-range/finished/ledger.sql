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
INSERT INTO "notes" VALUES('compared_rows','15');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('full_page','0');
INSERT INTO "notes" VALUES('has_lost_paging','false');
INSERT INTO "notes" VALUES('identity','"d5d3f26c9a03a3f4fee202e4b60319a7f254865f992c7d2310eecc550f69cb92"');
INSERT INTO "notes" VALUES('is_compared','true');
INSERT INTO "notes" VALUES('kept:534be0bec9fb3d76197f353b','840');
INSERT INTO "notes" VALUES('kept:5524ae5583cd04f6dcc9ffab','231');
INSERT INTO "notes" VALUES('kept:7382819bca58c2b59694baf6','1456');
INSERT INTO "notes" VALUES('kept:7eb3dfd0dcc5c430f76cf73c','2680');
INSERT INTO "notes" VALUES('kept:e645c55d7d2b86da59fbea9c','2069');
INSERT INTO "notes" VALUES('key:0ea6b015efae39617b8870b4','"6db44c8869c542fafe2c01f3"');
INSERT INTO "notes" VALUES('key:0ef5b9baef8bb7bf727266f6','"727e16548c409d5460aa7986"');
INSERT INTO "notes" VALUES('key:17f47b480bca5bedf0c940b7','"7846cf324a895537d62ad286"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"06130ebbbf55bebaf7b34e8f"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"5a66c2ca1901ffd6da261225"');
INSERT INTO "notes" VALUES('key:686106e2187fc39ac69b865c','"fa162fa2e9a3407f273c225d"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"4ebde3c529fc977f6768829b"');
INSERT INTO "notes" VALUES('key:88e73a47ed2f7418a92f166d','"3908189064ffedfc25305ba0"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"dc42796a0797a0588934bbb4"');
INSERT INTO "notes" VALUES('key:a7800c04a44b941018df2b2e','"9a3d7ce9cc86d17c2459d065"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"d4ab60fd08f03ae9a79fb5ab"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"11a5c02c6270d4cd85ece6b9"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"53ad180f666bd6853fb82929"');
INSERT INTO "notes" VALUES('key:df2a8ca45f86e748311ce705','"aee3b41fdbc2efa8ee4d6c3d"');
INSERT INTO "notes" VALUES('key:e752ff44d7567e3d411491e2','"cfb87fe3a3b40c4a365e8380"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [1149, 245169010, 3023511499], "skipped.jsonl": [0, 0, 0], "items.jsonl": [2130, 3202370704, 3585372593], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [3273, 151595616, 3280257890]}');
INSERT INTO "notes" VALUES('page:0b6c92e6f00c441060b6cc44','[231, "http://shop.test/list/tea?page=1", "2026-12-29T06:38:23.071932+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=1\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:877d72f132ac31276579ab7a','[2069, "http://shop.test/list/tea?page=4", "2026-12-29T06:38:23.141260+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=4\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:8a2711e3a63132869b0e10b0','[1456, "http://shop.test/list/tea?page=3", "2026-12-29T06:38:23.126787+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=3\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:b5a840aeeb0efa0a971177a7','[2680, "http://shop.test/list/tea?page=5", "2026-12-29T06:38:23.142689+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=5\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:fdcec17006ccb00c4d2b8f07','[840, "http://shop.test/list/tea?page=2", "2026-12-29T06:38:23.093142+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=2\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], [], false, false]');
INSERT INTO "notes" VALUES('settings','{"THROTTLE_HOSTS": {"shop.test": {"concurrency": 4, "refusal": [418, "Come back soon"]}}}');
INSERT INTO "notes" VALUES('source','"01025d80e9b2248fac2f85e43de7c55800d359ba8ca54fe83af49a358c13d8bc"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:38:22.218Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 15, "duplicates": 0, "start_items": 0, "position": 5, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(4,'877d72f132ac31276579ab7a','http://shop.test/list/tea?page=4','shop.test','shop.test',0,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'b5a840aeeb0efa0a971177a7','http://shop.test/list/tea?page=5','shop.test','shop.test',0,5,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
