PRAGMA application_id = 1346587719;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a url=http://shop.test/list/tea -a next=a.next -a items=.product -a field.name=h2 -a field.price=.price -a ''follow=h2 a'' -a detail.sku=.sku"');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_sitting','1');
INSERT INTO "notes" VALUES('folder','null');
INSERT INTO "notes" VALUES('identity','"baf9bc4e63335601b52bd9d3140006d75b6d9f210497e4d3f32f356beb1dcba2"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [2572, 633446678], "skipped.jsonl": [0, 0], "items.jsonl": [1187, 1015313243], "failed.jsonl": [1477, 624711695]}');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('rows:5bf16d80d4adaa359cb0992a42a99479','"http://shop.test/list/tea?page=2"');
INSERT INTO "notes" VALUES('rows:7b51774b636ba06ba6f8e5eb4ae6d7d1','"http://shop.test/list/tea"');
INSERT INTO "notes" VALUES('rows:e2ed8c5fb2b270507337078f14e67a07','"http://shop.test/list/tea?page=3"');
INSERT INTO "notes" VALUES('sitting','1');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:37:08.438Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 8, "duplicates": 0, "start_items": 0, "position": 1}');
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
INSERT INTO "requests" VALUES(1,'3df73ed090b08c4bd6654e5c','http://shop.test/list/tea','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'fdcec17006ccb00c4d2b8f07','http://shop.test/list/tea?page=2','shop.test','shop.test',1,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'baf80d503694259e75c7a09d-a2e6ee08c134','http://shop.test/item/tea-1-0','shop.test','shop.test',1,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'05c347415cbe26c0f3474e35-a2e6ee08c134','http://shop.test/item/tea-1-1','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'42a6fe8e58aabd072be28527-a2e6ee08c134','http://shop.test/item/tea-1-2','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'8a2711e3a63132869b0e10b0','http://shop.test/list/tea?page=3','shop.test','shop.test',1,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'d2db464310935caa1b0b74b2-96cb109c090e','http://shop.test/item/tea-2-0','shop.test','shop.test',1,17,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(8,'71285f290b3595ddd6af030a-96cb109c090e','http://shop.test/item/tea-2-1','shop.test','shop.test',1,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'4990692896aab6866e9cd8b1-96cb109c090e','http://shop.test/item/tea-2-2','shop.test','shop.test',1,9,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(10,'877d72f132ac31276579ab7a','http://shop.test/list/tea?page=4','shop.test','shop.test',-1,18,3,1,NULL,NULL,'http_error');
INSERT INTO "requests" VALUES(11,'dd0cdcf7f0c5777d45da26f9-a417f168af17','http://shop.test/item/tea-3-0','shop.test','shop.test',1,12,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(12,'914a12ecb9db87eedfdff412-a417f168af17','http://shop.test/item/tea-3-1','shop.test','shop.test',1,13,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(13,'087114fe521c8665d3e69103-a417f168af17','http://shop.test/item/tea-3-2','shop.test','shop.test',1,14,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (lane, priority DESC, arrival) WHERE state = 0;
COMMIT;
