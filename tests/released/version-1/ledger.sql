PRAGMA application_id = 1346587719;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -a recipe=recipe.toml -s THROTTLE_STORE=throttle.sqlite3"');
INSERT INTO "notes" VALUES('finished','false');
INSERT INTO "notes" VALUES('first_sitting','1');
INSERT INTO "notes" VALUES('folder','null');
INSERT INTO "notes" VALUES('identity','"44aae2a126a7325cdf8d264348897a0a23d2a7de1aa1fa7afe8c30d11ef0a20a"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [1350, 255935315], "skipped.jsonl": [0, 0], "items.jsonl": [342, 3503190855], "failed.jsonl": [1498, 4076598950]}');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('rows:a2f1c3bc856fca06d1bfae889663a38e','"http://shop.test/list?page=3"');
INSERT INTO "notes" VALUES('rows:b5c6213dcc0160018edae09cbe865839','"http://shop.test/list?page=4"');
INSERT INTO "notes" VALUES('rows:d1c7646374df5a3c45dde196733795e5','"http://shop.test/list?page=1"');
INSERT INTO "notes" VALUES('sitting','1');
INSERT INTO "notes" VALUES('started_at','"2026-12-25T16:02:21.825Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 3, "duplicates": 0, "start_items": 0, "position": 0}');
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    lane TEXT NOT NULL,         -- the queue it waits in: where its next hop goes
    priority INTEGER NOT NULL,
    arrival INTEGER NOT NULL,
    state INTEGER NOT NULL,
    sitting INTEGER NOT NULL,   -- the latest process that asked for it
    request TEXT,               -- as first made; NULL if it lives in memory, or is done with
    hop TEXT,                   -- the redirect or retry that stands for it now
    reason TEXT
);
INSERT INTO "requests" VALUES(1,'86e38942ed48015775482f1d','http://shop.test/list?page=1','shop.test','shop.test',1,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'b4bf3c97ed04034406de5251','http://shop.test/list?page=2','shop.test','shop.test',1,2,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(3,'f70b47b2f5ea9810736d1661-5f4a6ecfc017','http://shop.test/item/1-0','shop.test','shop.test',1,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'24eb850e973baeb1a129cf4c-5f4a6ecfc017','http://shop.test/item/1-1','shop.test','shop.test',1,4,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(5,'58a02d4daaca937e6dc39dbd-5f4a6ecfc017','http://shop.test/item/1-2','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'679234c16ae36a2f0a62a250','http://shop.test/list?page=3','shop.test','shop.test',1,7,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'271fb9ef8a2343d9ff66e754','http://shop.test/list?page=4','shop.test','shop.test',1,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(8,'02e04d01844fbb5c12ecc74b-bd986770c009','http://shop.test/item/3-0','shop.test','shop.test',1,9,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'0ea1ad8b243970177f566f66-bd986770c009','http://shop.test/item/3-1','shop.test','shop.test',1,16,0,1,'{"url": "http://shop.test/item/3-1", "priority": 1, "dont_filter": true, "meta": {"depth": 3}, "cb_kwargs": {"item": {"url": "http://shop.test/list?page=3", "name": "3-1"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list?page=3"]}}','{"url": "http://shop.test/item/3-1", "priority": 1, "dont_filter": true, "meta": {"depth": 3, "download_timeout": 30.0, "_scheme_proxy": true, "proxy": "http://127.0.0.1:56225", "polite_sent": 1, "download_slot": "shop.test", "download_latency": 0.0020863620011368766, "polite_last_status": 429, "polite_refusals": 1}, "cb_kwargs": {"item": {"url": "http://shop.test/list?page=3", "name": "3-1"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list?page=3"], "Accept": ["text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"], "Accept-Language": ["en"], "User-Agent": ["PoliteCrawler/0.1.0"], "Accept-Encoding": ["gzip, deflate, br, zstd"]}}',NULL);
INSERT INTO "requests" VALUES(10,'f3335a0b31aae9607babd478-bd986770c009','http://shop.test/item/3-2','shop.test','shop.test',1,11,0,1,'{"url": "http://shop.test/item/3-2", "priority": 1, "dont_filter": true, "meta": {"depth": 3}, "cb_kwargs": {"item": {"url": "http://shop.test/list?page=3", "name": "3-2"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list?page=3"]}}',NULL,NULL);
INSERT INTO "requests" VALUES(11,'99d3ee184fd67ecb7d099601','http://shop.test/list?page=5','shop.test','shop.test',1,12,0,1,'{"url": "http://shop.test/list?page=5", "priority": 1, "meta": {"polite_duplicate_means": "past_end", "depth": 4}, "cb_kwargs": {"number": 5, "usual_signs": []}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list?page=4"]}}',NULL,NULL);
INSERT INTO "requests" VALUES(12,'31586fda769367f3e5619f3d-6d99d1851538','http://shop.test/item/4-0','shop.test','shop.test',1,13,0,1,'{"url": "http://shop.test/item/4-0", "priority": 1, "dont_filter": true, "meta": {"depth": 4}, "cb_kwargs": {"item": {"url": "http://shop.test/list?page=4", "name": "4-0"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list?page=4"]}}',NULL,NULL);
INSERT INTO "requests" VALUES(13,'811c5fd9ddf6e226ef132ac5-6d99d1851538','http://shop.test/item/4-1','shop.test','shop.test',1,14,0,1,'{"url": "http://shop.test/item/4-1", "priority": 1, "dont_filter": true, "meta": {"depth": 4}, "cb_kwargs": {"item": {"url": "http://shop.test/list?page=4", "name": "4-1"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list?page=4"]}}',NULL,NULL);
INSERT INTO "requests" VALUES(14,'436b5a230b8b06f4909fe7b8-6d99d1851538','http://shop.test/item/4-2','shop.test','shop.test',1,15,0,1,'{"url": "http://shop.test/item/4-2", "priority": 1, "dont_filter": true, "meta": {"depth": 4}, "cb_kwargs": {"item": {"url": "http://shop.test/list?page=4", "name": "4-2"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list?page=4"]}}',NULL,NULL);
CREATE INDEX queue ON requests (lane, priority DESC, arrival) WHERE state = 0;
COMMIT;
