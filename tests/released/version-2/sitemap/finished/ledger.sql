PRAGMA application_id = 1346587719;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('arguments','{"sitemap": "http://shop.test/sitemap/index.xml", "field.name": "h1", "field.price": ".price", "key": ["name"]}');
INSERT INTO "notes" VALUES('attempt','1');
INSERT INTO "notes" VALUES('column_types','{}');
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a sitemap=http://shop.test/sitemap/index.xml -a field.name=h1 -a field.price=.price -a key=name"');
INSERT INTO "notes" VALUES('compared_rows','21');
INSERT INTO "notes" VALUES('cookies','[]');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('full_page','0');
INSERT INTO "notes" VALUES('has_lost_paging','false');
INSERT INTO "notes" VALUES('identity','"15f7644d7d1dc336b58550fed7513e56d3ee38fb61323d6bf401efa2f2ccb197"');
INSERT INTO "notes" VALUES('is_compared','true');
INSERT INTO "notes" VALUES('kept:022f1ed3b8a0c01b4b6794d5','11092');
INSERT INTO "notes" VALUES('kept:0dea63cdcd36ece59b4f0507','1747');
INSERT INTO "notes" VALUES('kept:169737972c17156ffe4d7d04','11613');
INSERT INTO "notes" VALUES('kept:1a95308b9058c86aeeee9d0e','9530');
INSERT INTO "notes" VALUES('kept:291a3ebf793c735d333245f5','2783');
INSERT INTO "notes" VALUES('kept:37eeec6d034cf29982f98344','3822');
INSERT INTO "notes" VALUES('kept:3a41a1913bc35a692679791b','5898');
INSERT INTO "notes" VALUES('kept:57a44e515ad781658dc64467','10572');
INSERT INTO "notes" VALUES('kept:585ce4ad0824051f8cd40eb2','12136');
INSERT INTO "notes" VALUES('kept:5b63912c4ac98016e4794ba1','7452');
INSERT INTO "notes" VALUES('kept:67d1884c5554e933fed06987','9008');
INSERT INTO "notes" VALUES('kept:6b045e67ec62a0eee86e068c','6932');
INSERT INTO "notes" VALUES('kept:8c81ee115fd8f69396ad385b','5379');
INSERT INTO "notes" VALUES('kept:90b9bd7f5cf846141e8f72a9','10052');
INSERT INTO "notes" VALUES('kept:9e8cc0922372ab92185a0936','6416');
INSERT INTO "notes" VALUES('kept:a67c2d43ece462b3850aa02f','1244');
INSERT INTO "notes" VALUES('kept:a6aab6bdb08ce8d945b587a3','4340');
INSERT INTO "notes" VALUES('kept:cae2d384752ee9c10428ce36','4860');
INSERT INTO "notes" VALUES('kept:d419951c3c08ce815bac5d2f','717');
INSERT INTO "notes" VALUES('kept:da71c263fec66ed27a110d96','231');
INSERT INTO "notes" VALUES('kept:df3a6105635c9b37423b9084','7971');
INSERT INTO "notes" VALUES('kept:eafed3537eab4a77451dc5b1','8490');
INSERT INTO "notes" VALUES('kept:ef72835c9bbbb79e7b1a38ad','3304');
INSERT INTO "notes" VALUES('kept:f4ea736722339a6b92863437','2266');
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
INSERT INTO "notes" VALUES('landed:fb87b5f72218dba3762ccff6','"d2db464310935caa1b0b74b2"');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [5440, 3788036497, 1443233521], "skipped.jsonl": [0, 0, 0], "items.jsonl": [1695, 4033877544, 3324809918], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [12660, 86351880, 3187782228]}');
INSERT INTO "notes" VALUES('page:03e5d67d723b4af8d6a2abc7','[7452, "http://shop.test/item/tea-5-0", "2026-12-29T06:38:37.144519+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-5-0\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:05c347415cbe26c0f3474e35','[3304, "http://shop.test/item/tea-1-1", "2026-12-29T06:38:36.928469+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-1-1\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:07616cdf02eb03add042fa45','[8490, "http://shop.test/item/tea-5-1", "2026-12-29T06:38:37.175701+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-5-1\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:087114fe521c8665d3e69103','[5379, "http://shop.test/item/tea-3-2", "2026-12-29T06:38:37.060413+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-3-2\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:12f701f98636ca554d36f984','[7971, "http://shop.test/item/tea-5-2", "2026-12-29T06:38:37.174537+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-5-2\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:146930881516cd6f551f1914','[717, "http://shop.test/sitemap/tea.xml", "2026-12-29T06:38:36.774904+00:00", "parse_sitemap", "{\"url\": \"http://shop.test/sitemap/tea.xml\", \"meta\": {\"download_maxsize\": 52428800, \"download_warnsize\": 0, \"depth\": 1}, \"callback\": \"parse_sitemap\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/index.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:2cdb981c728c1c6a97f2ee89','[10572, "http://shop.test/item/coffee-2-0", "2026-12-29T06:38:37.257194+00:00", "parse", "{\"url\": \"http://shop.test/item/coffee-2-0\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/coffee.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:42a6fe8e58aabd072be28527','[2783, "http://shop.test/item/tea-1-2", "2026-12-29T06:38:36.922668+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-1-2\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:4990692896aab6866e9cd8b1','[2266, "http://shop.test/item/tea-2-2", "2026-12-29T06:38:36.903366+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-2-2\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:71285f290b3595ddd6af030a','[3822, "http://shop.test/item/tea-2-1", "2026-12-29T06:38:36.940929+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-2-1\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:914a12ecb9db87eedfdff412','[4860, "http://shop.test/item/tea-3-1", "2026-12-29T06:38:37.039429+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-3-1\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:919ad71fe2180481da8ff044','[9530, "http://shop.test/item/coffee-1-1", "2026-12-29T06:38:37.205616+00:00", "parse", "{\"url\": \"http://shop.test/item/coffee-1-1\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/coffee.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:965c0b93246f8517cca56944','[1244, "http://shop.test/sitemap/coffee.xml", "2026-12-29T06:38:36.830250+00:00", "parse_sitemap", "{\"url\": \"http://shop.test/sitemap/coffee.xml\", \"meta\": {\"download_maxsize\": 52428800, \"download_warnsize\": 0, \"depth\": 1}, \"callback\": \"parse_sitemap\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/index.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:b4aa0e79b384b15446ec3828','[9008, "http://shop.test/item/coffee-1-0", "2026-12-29T06:38:37.184614+00:00", "parse", "{\"url\": \"http://shop.test/item/coffee-1-0\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/coffee.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:b8b6026667cc2f2ac29d1fcb','[11613, "http://shop.test/item/coffee-2-2", "2026-12-29T06:38:37.316853+00:00", "parse", "{\"url\": \"http://shop.test/item/coffee-2-2\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/coffee.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:baf80d503694259e75c7a09d','[1747, "http://shop.test/item/tea-1-0", "2026-12-29T06:38:36.877354+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-1-0\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:c03ae47adbb86e969d7a3da5','[11092, "http://shop.test/item/coffee-2-1", "2026-12-29T06:38:37.283989+00:00", "parse", "{\"url\": \"http://shop.test/item/coffee-2-1\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/coffee.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:c16124cabcce3792d9e4bdf8','[5898, "http://shop.test/item/tea-4-0", "2026-12-29T06:38:37.061662+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-4-0\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:c23e81f6e8ccaaefc2c9e0ce','[10052, "http://shop.test/item/coffee-1-2", "2026-12-29T06:38:37.219609+00:00", "parse", "{\"url\": \"http://shop.test/item/coffee-1-2\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/coffee.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:ce591319ce3a04202c8641af','[6416, "http://shop.test/item/tea-4-1", "2026-12-29T06:38:37.064870+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-4-1\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:d2db464310935caa1b0b74b2','[12136, "http://shop.test/moved/tea-2-0", "2026-12-29T06:38:37.376572+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-2-0\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", true]');
INSERT INTO "notes" VALUES('page:dc800187dd05c712bb60bd7a','[6932, "http://shop.test/item/tea-4-2", "2026-12-29T06:38:37.083609+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-4-2\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:dd0cdcf7f0c5777d45da26f9','[4340, "http://shop.test/item/tea-3-0", "2026-12-29T06:38:36.986629+00:00", "parse", "{\"url\": \"http://shop.test/item/tea-3-0\", \"meta\": {\"depth\": 2}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/sitemap/tea.xml\"]}}", false]');
INSERT INTO "notes" VALUES('page:f2b66727c756909c54c0b932','[231, "http://shop.test/sitemap/index.xml", "2026-12-29T06:38:36.738232+00:00", "parse_sitemap", "{\"url\": \"http://shop.test/sitemap/index.xml\", \"meta\": {\"download_maxsize\": 52428800, \"download_warnsize\": 0, \"is_start_request\": true}, \"callback\": \"parse_sitemap\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], [], false, false]');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"ecf23e1dfb00c81ebadee677cb47f3d898876ac0c729578b1bf22100a4785ae2"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:38:35.869Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 21, "duplicates": 0, "start_items": 0, "position": 0, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(1,'f2b66727c756909c54c0b932','http://shop.test/sitemap/index.xml','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'146930881516cd6f551f1914','http://shop.test/sitemap/tea.xml','shop.test','shop.test',0,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'965c0b93246f8517cca56944','http://shop.test/sitemap/coffee.xml','shop.test','shop.test',0,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'baf80d503694259e75c7a09d','http://shop.test/item/tea-1-0','shop.test','shop.test',0,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'05c347415cbe26c0f3474e35','http://shop.test/item/tea-1-1','shop.test','shop.test',0,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'42a6fe8e58aabd072be28527','http://shop.test/item/tea-1-2','shop.test','shop.test',0,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'d2db464310935caa1b0b74b2','http://shop.test/item/tea-2-0','shop.test','shop.test',2,25,2,1,NULL,NULL,NULL);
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
INSERT INTO "requests" VALUES(19,'b4aa0e79b384b15446ec3828','http://shop.test/item/coffee-1-0','shop.test','shop.test',0,19,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(20,'919ad71fe2180481da8ff044','http://shop.test/item/coffee-1-1','shop.test','shop.test',0,20,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(21,'c23e81f6e8ccaaefc2c9e0ce','http://shop.test/item/coffee-1-2','shop.test','shop.test',0,21,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(22,'2cdb981c728c1c6a97f2ee89','http://shop.test/item/coffee-2-0','shop.test','shop.test',0,22,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(23,'c03ae47adbb86e969d7a3da5','http://shop.test/item/coffee-2-1','shop.test','shop.test',0,23,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(24,'b8b6026667cc2f2ac29d1fcb','http://shop.test/item/coffee-2-2','shop.test','shop.test',0,24,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
