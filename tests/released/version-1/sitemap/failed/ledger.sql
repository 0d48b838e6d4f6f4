PRAGMA application_id = 1346587719;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a sitemap=http://shop.test/sitemap/index.xml -a field.name=h1 -a field.price=.price"');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_sitting','1');
INSERT INTO "notes" VALUES('folder','null');
INSERT INTO "notes" VALUES('identity','"1de4f8585b4b1248c621c525f8b888aa7d522b28bebdf98985d5e0774e35ffde"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [3596, 1246809502], "skipped.jsonl": [0, 0], "items.jsonl": [1106, 979651905], "failed.jsonl": [1176, 1666364801]}');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('sitting','1');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:38:06.747Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 14, "duplicates": 0, "start_items": 0, "position": 0}');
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
INSERT INTO "requests" VALUES(1,'f2b66727c756909c54c0b932','http://shop.test/sitemap/index.xml','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'146930881516cd6f551f1914','http://shop.test/sitemap/tea.xml','shop.test','shop.test',0,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'965c0b93246f8517cca56944','http://shop.test/sitemap/coffee.xml','shop.test','shop.test',-2,22,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(4,'baf80d503694259e75c7a09d','http://shop.test/item/tea-1-0','shop.test','shop.test',0,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'05c347415cbe26c0f3474e35','http://shop.test/item/tea-1-1','shop.test','shop.test',0,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'42a6fe8e58aabd072be28527','http://shop.test/item/tea-1-2','shop.test','shop.test',0,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'d2db464310935caa1b0b74b2','http://shop.test/item/tea-2-0','shop.test','shop.test',0,23,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(8,'71285f290b3595ddd6af030a','http://shop.test/item/tea-2-1','shop.test','shop.test',0,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'4990692896aab6866e9cd8b1','http://shop.test/item/tea-2-2','shop.test','shop.test',0,9,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(10,'dd0cdcf7f0c5777d45da26f9','http://shop.test/item/tea-3-0','shop.test','shop.test',0,10,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(11,'914a12ecb9db87eedfdff412','http://shop.test/item/tea-3-1','shop.test','shop.test',0,11,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(12,'087114fe521c8665d3e69103','http://shop.test/item/tea-3-2','shop.test','shop.test',0,12,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(13,'c16124cabcce3792d9e4bdf8','http://shop.test/item/tea-4-0','shop.test','shop.test',0,13,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(14,'ce591319ce3a04202c8641af','http://shop.test/item/tea-4-1','shop.test','shop.test',0,14,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(15,'dc800187dd05c712bb60bd7a','http://shop.test/item/tea-4-2','shop.test','shop.test',0,15,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(16,'03e5d67d723b4af8d6a2abc7','http://shop.test/item/tea-5-0','shop.test','shop.test',0,16,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(17,'07616cdf02eb03add042fa45','http://shop.test/item/tea-5-1','shop.test','shop.test',0,17,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(18,'12f701f98636ca554d36f984','http://shop.test/item/tea-5-2','shop.test','shop.test',0,18,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (lane, priority DESC, arrival) WHERE state = 0;
COMMIT;
