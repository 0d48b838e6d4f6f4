PRAGMA application_id = 1346587719;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a ''url=http://shop.test/list/tools?page={page}'' -a pages=1- -a items=.product -a field.name=h2 -a field.price=.price -a ''follow=h2 a'' -a detail.sku=.sku"');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_sitting','1');
INSERT INTO "notes" VALUES('folder','null');
INSERT INTO "notes" VALUES('identity','"d9a37654a8f02a6cdc2a7aae76151e30cdd1e92b9262771e4d9ec0ccc40fc219"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [9575, 4274100277], "skipped.jsonl": [103, 3442342759], "items.jsonl": [4782, 710427496], "failed.jsonl": [0, 0]}');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('rows:06ecb0e220f22d300faad993ab34f5c9','"http://shop.test/list/tools?page=3"');
INSERT INTO "notes" VALUES('rows:31468cd222f7e54dba5bb83ffc2403f5','"http://shop.test/list/tools?page=7"');
INSERT INTO "notes" VALUES('rows:3d65f39ca45edfd510f71e956d8d76cd','"http://shop.test/list/tools?page=9"');
INSERT INTO "notes" VALUES('rows:702cb29b68429b9812bc709c73985345','"http://shop.test/list/tools?page=1"');
INSERT INTO "notes" VALUES('rows:75596d7b3ab174d0c4e543a4b38a731c','"http://shop.test/list/tools?page=4"');
INSERT INTO "notes" VALUES('rows:acfb96fc8d79613b8b917dba5df87015','"http://shop.test/list/tools?page=10"');
INSERT INTO "notes" VALUES('rows:afad14d93fe6a3e47def1941531e96e5','"http://shop.test/list/tools?page=8"');
INSERT INTO "notes" VALUES('rows:b4d8b9dbf2e1a68aa5041b11f269d474','"http://shop.test/list/tools?page=2"');
INSERT INTO "notes" VALUES('rows:bc2eb672a8276a184f4228e85ac9595b','"http://shop.test/list/tools?page=6"');
INSERT INTO "notes" VALUES('rows:cc820ec65a8f6b0130ac3fae437fd043','"http://shop.test/list/tools?page=5"');
INSERT INTO "notes" VALUES('sitting','1');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:36:28.193Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 30, "duplicates": 0, "start_items": 0, "position": 0}');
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
INSERT INTO "requests" VALUES(1,'d3ba8dd4f2df8b5712a402bf','http://shop.test/list/tools?page=1','shop.test','shop.test',1,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'b34ff05df0a4738fc109078d','http://shop.test/list/tools?page=2','shop.test','shop.test',1,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'c8df96a016ded460863dd8cf-10d2d5ce2f35','http://shop.test/item/tools-1-0','shop.test','shop.test',1,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'5e90641eca47fc7603bcf04d-10d2d5ce2f35','http://shop.test/item/tools-1-1','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'fb7b0c457d5501542c28bab8-10d2d5ce2f35','http://shop.test/item/tools-1-2','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'0d006e3b9647e174e85d70be','http://shop.test/list/tools?page=3','shop.test','shop.test',1,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'6be22e8a89c4895c7589b943-ff4bdd4b67b5','http://shop.test/item/tools-2-0','shop.test','shop.test',3,10,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(8,'65d2e18b8256dd2f6cff3ed0-ff4bdd4b67b5','http://shop.test/item/tools-2-1','shop.test','shop.test',1,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'fc3e460bfd491df8193e810e-ff4bdd4b67b5','http://shop.test/item/tools-2-2','shop.test','shop.test',1,9,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(10,'d37be0491ec68ca9583c617f','http://shop.test/list/tools?page=4','shop.test','shop.test',1,11,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(11,'cc533f6b95c463ff3719400c-cff27aea05ac','http://shop.test/item/tools-3-0','shop.test','shop.test',1,12,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(12,'547179c0f13cc466dd6386b8-cff27aea05ac','http://shop.test/item/tools-3-1','shop.test','shop.test',1,13,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(13,'b81a4ac6160c0c67f9d11b18-cff27aea05ac','http://shop.test/item/tools-3-2','shop.test','shop.test',1,14,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(14,'910ae0078baf17bb28fac379','http://shop.test/list/tools?page=5','shop.test','shop.test',1,15,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(15,'e36e1f48a491c1ce764bf631-4d8d6c86fed5','http://shop.test/item/tools-4-0','shop.test','shop.test',1,16,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(16,'2380f91d01bc843a1b27c5e2-4d8d6c86fed5','http://shop.test/item/tools-4-1','shop.test','shop.test',1,17,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(17,'57aea80ceeedb9f5d71f5863-4d8d6c86fed5','http://shop.test/item/tools-4-2','shop.test','shop.test',1,18,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(18,'bb2eaeaf103c9f1096a0eb0b','http://shop.test/list/tools?page=6','shop.test','shop.test',1,19,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(19,'fda08ec72cbebd49ba484782-33d4962b0765','http://shop.test/item/tools-5-0','shop.test','shop.test',1,20,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(20,'0daec157baa14a4895c6169a-33d4962b0765','http://shop.test/item/tools-5-1','shop.test','shop.test',1,21,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(21,'3d4e8744e2091f3f49f62374-33d4962b0765','http://shop.test/item/tools-5-2','shop.test','shop.test',1,22,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(22,'957090fa8a894c5070eea94b','http://shop.test/list/tools?page=7','shop.test','shop.test',1,23,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(23,'605544bf64a693a4947503ab-ff07e89c023c','http://shop.test/item/tools-6-0','shop.test','shop.test',1,24,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(24,'72522229b2e320a028187ff5-ff07e89c023c','http://shop.test/item/tools-6-1','shop.test','shop.test',1,25,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(25,'adfb21255f79a28112a659f4-ff07e89c023c','http://shop.test/item/tools-6-2','shop.test','shop.test',1,26,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(26,'9584fb68bc22cf39b7ee02b4','http://shop.test/list/tools?page=8','shop.test','shop.test',1,27,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(27,'0ea20dd5b190981ff3a63de1-410230e802e9','http://shop.test/item/tools-7-0','shop.test','shop.test',1,28,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(28,'a42f351db80e9c167d0239d5-410230e802e9','http://shop.test/item/tools-7-1','shop.test','shop.test',1,29,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(29,'095cbe982808c0a6c7edd3ab-410230e802e9','http://shop.test/item/tools-7-2','shop.test','shop.test',1,30,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(30,'ac010233458e83a29cd54010','http://shop.test/list/tools?page=9','shop.test','shop.test',1,31,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(31,'b4d2bfb56de934dfbe8d6311-06b21ba6620c','http://shop.test/item/tools-8-0','shop.test','shop.test',1,32,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(32,'d095f4b5ac190e2eb86e6a46-06b21ba6620c','http://shop.test/item/tools-8-1','shop.test','shop.test',1,33,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(33,'944afba7b90ebb6e9a9b1ce1-06b21ba6620c','http://shop.test/item/tools-8-2','shop.test','shop.test',1,34,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(34,'4386441ae4a135c2075d3621','http://shop.test/list/tools?page=10','shop.test','shop.test',1,35,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(35,'5d7611602654c5bccb2b26db-ea28bff60cdd','http://shop.test/item/tools-9-0','shop.test','shop.test',1,36,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(36,'02b436f200b009b9fcaaa524-ea28bff60cdd','http://shop.test/item/tools-9-1','shop.test','shop.test',1,37,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(37,'7e3fe8883e90f84702a72e35-ea28bff60cdd','http://shop.test/item/tools-9-2','shop.test','shop.test',1,38,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(38,'19719143b49df8981ba7c765','http://shop.test/list/tools?page=11','shop.test','shop.test',1,39,4,1,NULL,NULL,'past_end');
INSERT INTO "requests" VALUES(39,'5a9a6f973a4fa2c046c57250-8c9742c94ef3','http://shop.test/item/tools-10-0','shop.test','shop.test',1,40,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(40,'8ded13e0fc9abb2fef1fa3e7-8c9742c94ef3','http://shop.test/item/tools-10-1','shop.test','shop.test',1,41,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(41,'2b691112594da727ba28437c-8c9742c94ef3','http://shop.test/item/tools-10-2','shop.test','shop.test',1,42,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (lane, priority DESC, arrival) WHERE state = 0;
COMMIT;
