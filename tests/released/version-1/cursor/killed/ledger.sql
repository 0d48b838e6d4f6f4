PRAGMA application_id = 1346587719;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a url=http://shop.test/api -a items=results -a next=cursor -a cursor=after -a field.name=name -a field.price=price"');
INSERT INTO "notes" VALUES('finished','false');
INSERT INTO "notes" VALUES('first_sitting','1');
INSERT INTO "notes" VALUES('folder','null');
INSERT INTO "notes" VALUES('identity','"539857024e4ee6209edb392d1294c318d7941d0d344e7941ec8faccf1c28187a"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [654, 680586293], "skipped.jsonl": [0, 0], "items.jsonl": [684, 2660660854], "failed.jsonl": [0, 0]}');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('rows:0afb961b5eede4742a795b76bd60b7e3','"http://shop.test/api?after=c1"');
INSERT INTO "notes" VALUES('rows:18d302334f50be82f4a825b9915b6d85','"http://shop.test/api?after=c2"');
INSERT INTO "notes" VALUES('rows:20f330c0459d9245c3cf49c9b546da8a','"http://shop.test/api"');
INSERT INTO "notes" VALUES('sitting','1');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:37:51.230Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 9, "duplicates": 0, "start_items": 0, "position": 1}');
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
INSERT INTO "requests" VALUES(1,'5c61035271e362c0ac3dfe6f','http://shop.test/api','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'6296586cbcc729c2ecc3d1ee','http://shop.test/api?after=c1','shop.test','shop.test',1,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'e3e5f1e5699999ad5bfd5399','http://shop.test/api?after=c2','shop.test','shop.test',1,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'76d2bc9d760055b65c116ad6','http://shop.test/api?after=c3','shop.test','shop.test',1,4,1,1,'{"url": "http://shop.test/api?after=c3", "priority": 1, "meta": {"polite_duplicate_means": "past_end", "depth": 3}, "cb_kwargs": {"home": "shop.test", "usual_signs": []}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/api?after=c2"]}}',NULL,NULL);
CREATE INDEX queue ON requests (lane, priority DESC, arrival) WHERE state = 0;
COMMIT;
