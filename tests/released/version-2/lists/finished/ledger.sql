PRAGMA application_id = 1346587719;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('arguments','{"url": "http://shop.test/", "lists": "nav a", "next": "a.next", "key": ["name"], "items": ".product", "field.name": "h2", "field.price": ".price", "follow": "h2 a", "detail.sku": ".sku"}');
INSERT INTO "notes" VALUES('attempt','1');
INSERT INTO "notes" VALUES('column_types','{}');
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a url=http://shop.test/ -a ''lists=nav a'' -a next=a.next -a key=name -a items=.product -a field.name=h2 -a field.price=.price -a ''follow=h2 a'' -a detail.sku=.sku"');
INSERT INTO "notes" VALUES('compared_rows','21');
INSERT INTO "notes" VALUES('cookies','[]');
INSERT INTO "notes" VALUES('finished','true');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('full_page','3');
INSERT INTO "notes" VALUES('has_lost_paging','false');
INSERT INTO "notes" VALUES('identity','"5869eaf6be6d994d848d6d510fd3380a48f0275b503a54be1bbf35ce6209461e"');
INSERT INTO "notes" VALUES('is_compared','true');
INSERT INTO "notes" VALUES('kept:022f1ed3b8a0c01b4b6794d5','9677');
INSERT INTO "notes" VALUES('kept:0dea63cdcd36ece59b4f0507','4216');
INSERT INTO "notes" VALUES('kept:169737972c17156ffe4d7d04','9146');
INSERT INTO "notes" VALUES('kept:1a95308b9058c86aeeee9d0e','4745');
INSERT INTO "notes" VALUES('kept:291a3ebf793c735d333245f5','3162');
INSERT INTO "notes" VALUES('kept:37eeec6d034cf29982f98344','6422');
INSERT INTO "notes" VALUES('kept:3a41a1913bc35a692679791b','12383');
INSERT INTO "notes" VALUES('kept:42887168264c66acdfce2d5c','734');
INSERT INTO "notes" VALUES('kept:534be0bec9fb3d76197f353b','1951');
INSERT INTO "notes" VALUES('kept:57a44e515ad781658dc64467','8006');
INSERT INTO "notes" VALUES('kept:585ce4ad0824051f8cd40eb2','15559');
INSERT INTO "notes" VALUES('kept:5b63912c4ac98016e4794ba1','13970');
INSERT INTO "notes" VALUES('kept:67d1884c5554e933fed06987','5891');
INSERT INTO "notes" VALUES('kept:6b045e67ec62a0eee86e068c','13438');
INSERT INTO "notes" VALUES('kept:7382819bca58c2b59694baf6','5275');
INSERT INTO "notes" VALUES('kept:7eb3dfd0dcc5c430f76cf73c','11790');
INSERT INTO "notes" VALUES('kept:89203e5c34ee1446cadae05c','232');
INSERT INTO "notes" VALUES('kept:8c81ee115fd8f69396ad385b','11262');
INSERT INTO "notes" VALUES('kept:90b9bd7f5cf846141e8f72a9','6950');
INSERT INTO "notes" VALUES('kept:9e8cc0922372ab92185a0936','12911');
INSERT INTO "notes" VALUES('kept:a6aab6bdb08ce8d945b587a3','10206');
INSERT INTO "notes" VALUES('kept:c1839d38b202f974db0a6f28','1344');
INSERT INTO "notes" VALUES('kept:cae2d384752ee9c10428ce36','10734');
INSERT INTO "notes" VALUES('kept:df3a6105635c9b37423b9084','15029');
INSERT INTO "notes" VALUES('kept:e645c55d7d2b86da59fbea9c','8535');
INSERT INTO "notes" VALUES('kept:e8775b508f71ce63a4ae23e1','2565');
INSERT INTO "notes" VALUES('kept:eafed3537eab4a77451dc5b1','14499');
INSERT INTO "notes" VALUES('kept:ef72835c9bbbb79e7b1a38ad','3691');
INSERT INTO "notes" VALUES('kept:f4ea736722339a6b92863437','7479');
INSERT INTO "notes" VALUES('key:0ea6b015efae39617b8870b4','"d3004e4f3a5d231427fa3892"');
INSERT INTO "notes" VALUES('key:0ef5b9baef8bb7bf727266f6','"9c7e74b1be7db04b8a3a5f65"');
INSERT INTO "notes" VALUES('key:17f47b480bca5bedf0c940b7','"57ddb48a932da5b1d6add5b0"');
INSERT INTO "notes" VALUES('key:2691ab614e0b2e89a41b9c78','"27cb4626d359bcd7dbe62f46"');
INSERT INTO "notes" VALUES('key:3bd6e3bccb7cbb6a81727d53','"5d9e557eac606eaf26710a68"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"e3239c9f486dac6eb229bae4"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"a1d4c93f4390f4c9f91bc975"');
INSERT INTO "notes" VALUES('key:686106e2187fc39ac69b865c','"8efe7829151b0f7c911edb57"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"c3b991cd9e0591ab2ff193ba"');
INSERT INTO "notes" VALUES('key:8625cf2613df72fca322f00f','"1a5483f52310a89358ea53ff"');
INSERT INTO "notes" VALUES('key:88e73a47ed2f7418a92f166d','"6be2d51b19a60bcc84d1f06f"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"cb6dd010f56bee03119e9ae2"');
INSERT INTO "notes" VALUES('key:a7800c04a44b941018df2b2e','"dea1a8953136d3c2ac33fbed"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"6b7237f7755cd5ec05f76f62"');
INSERT INTO "notes" VALUES('key:b3b23ac52e2db5a579cc2e8f','"31b3d8252878e79677c1e475"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"c26ae2a1c85b2f1766d1a6fe"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"a2840982ccc815a26e65c12f"');
INSERT INTO "notes" VALUES('key:de59deb7d1f98840f1ec5080','"7b058f95edd08dbb84fd4e51"');
INSERT INTO "notes" VALUES('key:dee1c29a7362e6332ef06de9','"efb88aa8424583bba2e366db"');
INSERT INTO "notes" VALUES('key:df2a8ca45f86e748311ce705','"62eacbbf7cdd3cfbf1d4d213"');
INSERT INTO "notes" VALUES('key:e752ff44d7567e3d411491e2','"e54e05a654ed9041c1503999"');
INSERT INTO "notes" VALUES('list:http://shop.test/list/coffee','{"pages": 2, "rows": 6, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["dd8a29fd1b5a", "60e8d80456f0", "c1e33c1cf560"], ["44289a7717d9", "6f959b7af2f5", "acdf9e284098"]], "last_with_rows": -1, "end": "a page with no next one", "end_url": "http://shop.test/list/coffee?page=2", "end_number": null}');
INSERT INTO "notes" VALUES('list:http://shop.test/list/tea','{"pages": 5, "rows": 15, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["0ca0d0cdb82e", "526387c328fc", "24a031c3d6b9"], ["1c7f299cb343", "6685b2c5f161", "9975545ef26a"]], "last_with_rows": -1, "end": "a page with no next one", "end_url": "http://shop.test/list/tea?page=5", "end_number": null}');
INSERT INTO "notes" VALUES('list_look','["HTML", [], [], true, true, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [6807, 834850467, 1704867341], "skipped.jsonl": [0, 0, 0], "items.jsonl": [3534, 1543164524, 3082995089], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [16092, 2559060382, 3421889007]}');
INSERT INTO "notes" VALUES('page:03e5d67d723b4af8d6a2abc7-27fbd75b9f67','[13970, "http://shop.test/item/tea-5-0", "2026-12-29T06:38:06.014518+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:05c347415cbe26c0f3474e35-b548799b1a14','[3691, "http://shop.test/item/tea-1-1", "2026-12-29T06:38:05.333127+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:07616cdf02eb03add042fa45-27fbd75b9f67','[14499, "http://shop.test/item/tea-5-1", "2026-12-29T06:38:06.015253+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:087114fe521c8665d3e69103-c45299c380dc','[11262, "http://shop.test/item/tea-3-2", "2026-12-29T06:38:05.757060+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:12f701f98636ca554d36f984-27fbd75b9f67','[15029, "http://shop.test/item/tea-5-2", "2026-12-29T06:38:06.057997+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:2cdb981c728c1c6a97f2ee89-4675cb0e2f63','[8006, "http://shop.test/item/coffee-2-0", "2026-12-29T06:38:05.583205+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:3b09018480312d58a30750de','[1951, "http://shop.test/list/tea?page=2", "2026-12-29T06:38:05.205766+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=2\", \"priority\": 1, \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"polite_duplicate_means\": \"past_end\", \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea\"]}, \"shared\": {\"cb_kwargs.columns\": \"473eaf50-2\", \"cb_kwargs.usual_signs\": \"473eaf50-3\", \"cb_kwargs.usual\": \"473eaf50-4\"}}", false]');
INSERT INTO "notes" VALUES('page:42a6fe8e58aabd072be28527-b548799b1a14','[3162, "http://shop.test/item/tea-1-2", "2026-12-29T06:38:05.320700+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:4990692896aab6866e9cd8b1-69252599266e','[7479, "http://shop.test/item/tea-2-2", "2026-12-29T06:38:05.539228+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:5718fdebf9f1811fe87cef31','[11790, "http://shop.test/list/tea?page=5", "2026-12-29T06:38:05.883275+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=5\", \"priority\": 1, \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"polite_duplicate_means\": \"past_end\", \"depth\": 5}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea?page=4\"]}, \"shared\": {\"cb_kwargs.columns\": \"473eaf50-29\", \"cb_kwargs.usual_signs\": \"473eaf50-30\", \"cb_kwargs.usual\": \"473eaf50-31\"}}", false]');
INSERT INTO "notes" VALUES('page:71285f290b3595ddd6af030a-69252599266e','[6422, "http://shop.test/item/tea-2-1", "2026-12-29T06:38:05.505102+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:795853c11497d2f41eb42581','[734, "http://shop.test/list/tea", "2026-12-29T06:38:05.156820+00:00", "parse", "{\"url\": \"http://shop.test/list/tea\", \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/\"]}, \"shared\": {\"cb_kwargs.columns\": \"473eaf50-0\"}}", false]');
INSERT INTO "notes" VALUES('page:91210a14a0d90a81198e099f','[1344, "http://shop.test/list/coffee", "2026-12-29T06:38:05.173973+00:00", "parse", "{\"url\": \"http://shop.test/list/coffee\", \"meta\": {\"polite_search\": \"http://shop.test/list/coffee\", \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/coffee\", \"columns\": {\"list\": \"coffee\"}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/\"]}, \"shared\": {\"cb_kwargs.columns\": \"473eaf50-1\"}}", false]');
INSERT INTO "notes" VALUES('page:914a12ecb9db87eedfdff412-c45299c380dc','[10734, "http://shop.test/item/tea-3-1", "2026-12-29T06:38:05.737999+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:919ad71fe2180481da8ff044-63751f0a7624','[4745, "http://shop.test/item/coffee-1-1", "2026-12-29T06:38:05.404873+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:97800ab66988286ac1a48bcb','[5275, "http://shop.test/list/tea?page=3", "2026-12-29T06:38:05.505912+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=3\", \"priority\": 1, \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"polite_duplicate_means\": \"past_end\", \"depth\": 3}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea?page=2\"]}, \"shared\": {\"cb_kwargs.columns\": \"473eaf50-14\", \"cb_kwargs.usual_signs\": \"473eaf50-15\", \"cb_kwargs.usual\": \"473eaf50-16\"}}", false]');
INSERT INTO "notes" VALUES('page:9c9849708861bfa108d963fc','[2565, "http://shop.test/list/coffee?page=2", "2026-12-29T06:38:05.355236+00:00", "parse", "{\"url\": \"http://shop.test/list/coffee?page=2\", \"priority\": 1, \"meta\": {\"polite_search\": \"http://shop.test/list/coffee\", \"polite_duplicate_means\": \"past_end\", \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/coffee\", \"columns\": {\"list\": \"coffee\"}, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/coffee\"]}, \"shared\": {\"cb_kwargs.columns\": \"473eaf50-8\", \"cb_kwargs.usual_signs\": \"473eaf50-9\", \"cb_kwargs.usual\": \"473eaf50-10\"}}", false]');
INSERT INTO "notes" VALUES('page:b4aa0e79b384b15446ec3828-63751f0a7624','[5891, "http://shop.test/item/coffee-1-0", "2026-12-29T06:38:05.432131+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:b8b6026667cc2f2ac29d1fcb-4675cb0e2f63','[9146, "http://shop.test/item/coffee-2-2", "2026-12-29T06:38:05.672734+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:ba5ffeaeec954b3d7daee051','[8535, "http://shop.test/list/tea?page=4", "2026-12-29T06:38:05.716331+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=4\", \"priority\": 1, \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"polite_duplicate_means\": \"past_end\", \"depth\": 4}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea?page=3\"]}, \"shared\": {\"cb_kwargs.columns\": \"473eaf50-23\", \"cb_kwargs.usual_signs\": \"473eaf50-24\", \"cb_kwargs.usual\": \"473eaf50-25\"}}", false]');
INSERT INTO "notes" VALUES('page:baf80d503694259e75c7a09d-b548799b1a14','[4216, "http://shop.test/item/tea-1-0", "2026-12-29T06:38:05.338474+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:c03ae47adbb86e969d7a3da5-4675cb0e2f63','[9677, "http://shop.test/item/coffee-2-1", "2026-12-29T06:38:05.673460+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:c16124cabcce3792d9e4bdf8-3508f198a417','[12383, "http://shop.test/item/tea-4-0", "2026-12-29T06:38:05.869507+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:c23e81f6e8ccaaefc2c9e0ce-63751f0a7624','[6950, "http://shop.test/item/coffee-1-2", "2026-12-29T06:38:05.516962+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:ce591319ce3a04202c8641af-3508f198a417','[12911, "http://shop.test/item/tea-4-1", "2026-12-29T06:38:05.916554+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:d2db464310935caa1b0b74b2-69252599266e','[15559, "http://shop.test/moved/tea-2-0", "2026-12-29T06:38:06.128906+00:00", "parse_detail", null, true]');
INSERT INTO "notes" VALUES('page:dc800187dd05c712bb60bd7a-3508f198a417','[13438, "http://shop.test/item/tea-4-2", "2026-12-29T06:38:05.973668+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:dd0cdcf7f0c5777d45da26f9-c45299c380dc','[10206, "http://shop.test/item/tea-3-0", "2026-12-29T06:38:05.715184+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:e2996d4bdc76fd60c9812837','[232, "http://shop.test/", "2026-12-29T06:38:05.138128+00:00", "parse_lists", "{\"url\": \"http://shop.test/\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse_lists\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], ["list"], false, false]');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/coffee8f32399f019e73ed1393f6392cafd103','"http://shop.test/list/coffee?page=2"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/coffeeb1285dd9f4f13efd7a2ef9bf155dbc2b','"http://shop.test/list/coffee"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/coffeecfad09b68a90d654cc4f9e6244a6d549','"http://shop.test/list/coffee?page=2"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/coffeed80298ac28061cf9de6ee0be3acc6af5','"http://shop.test/list/coffee"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea121f51777c073dbdab3a6efd7c9e23b0','"http://shop.test/list/tea?page=4"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea1358413b1dc633568ea793a2f40b5e79','"http://shop.test/list/tea?page=4"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea1af70ac441c961476072793d8644cc1b','"http://shop.test/list/tea?page=2"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea23f7deb6984013bffa0afa9a11db6c6e','"http://shop.test/list/tea?page=3"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea3ed674c7c8338614bd3dc5121d503a37','"http://shop.test/list/tea?page=5"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea5bf16d80d4adaa359cb0992a42a99479','"http://shop.test/list/tea?page=2"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea692e02b37681f8231d786ae332f6b989','"http://shop.test/list/tea?page=5"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea7b51774b636ba06ba6f8e5eb4ae6d7d1','"http://shop.test/list/tea"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/teaa862ea38b198d3ced7b63dbaeed46818','"http://shop.test/list/tea"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/teae2ed8c5fb2b270507337078f14e67a07','"http://shop.test/list/tea?page=3"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"5742ae38827db4773e43c89d77c73e5f4fc5b0379379970344abd0c1e50f2cfc"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:38:03.249Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 21, "duplicates": 0, "start_items": 0, "position": 1, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(1,'e2996d4bdc76fd60c9812837','http://shop.test/','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'795853c11497d2f41eb42581','http://shop.test/list/tea','shop.test','shop.test',0,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'91210a14a0d90a81198e099f','http://shop.test/list/coffee','shop.test','shop.test',0,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'3b09018480312d58a30750de','http://shop.test/list/tea?page=2','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'baf80d503694259e75c7a09d-b548799b1a14','http://shop.test/item/tea-1-0','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'05c347415cbe26c0f3474e35-b548799b1a14','http://shop.test/item/tea-1-1','shop.test','shop.test',1,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'42a6fe8e58aabd072be28527-b548799b1a14','http://shop.test/item/tea-1-2','shop.test','shop.test',1,7,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(8,'9c9849708861bfa108d963fc','http://shop.test/list/coffee?page=2','shop.test','shop.test',1,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'b4aa0e79b384b15446ec3828-63751f0a7624','http://shop.test/item/coffee-1-0','shop.test','shop.test',1,9,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(10,'919ad71fe2180481da8ff044-63751f0a7624','http://shop.test/item/coffee-1-1','shop.test','shop.test',1,10,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(11,'c23e81f6e8ccaaefc2c9e0ce-63751f0a7624','http://shop.test/item/coffee-1-2','shop.test','shop.test',1,11,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(12,'97800ab66988286ac1a48bcb','http://shop.test/list/tea?page=3','shop.test','shop.test',1,12,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(13,'d2db464310935caa1b0b74b2-69252599266e','http://shop.test/item/tea-2-0','shop.test','shop.test',3,30,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(14,'71285f290b3595ddd6af030a-69252599266e','http://shop.test/item/tea-2-1','shop.test','shop.test',1,14,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(15,'4990692896aab6866e9cd8b1-69252599266e','http://shop.test/item/tea-2-2','shop.test','shop.test',1,15,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(16,'2cdb981c728c1c6a97f2ee89-4675cb0e2f63','http://shop.test/item/coffee-2-0','shop.test','shop.test',1,16,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(17,'c03ae47adbb86e969d7a3da5-4675cb0e2f63','http://shop.test/item/coffee-2-1','shop.test','shop.test',1,17,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(18,'b8b6026667cc2f2ac29d1fcb-4675cb0e2f63','http://shop.test/item/coffee-2-2','shop.test','shop.test',1,18,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(19,'ba5ffeaeec954b3d7daee051','http://shop.test/list/tea?page=4','shop.test','shop.test',1,19,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(20,'dd0cdcf7f0c5777d45da26f9-c45299c380dc','http://shop.test/item/tea-3-0','shop.test','shop.test',1,20,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(21,'914a12ecb9db87eedfdff412-c45299c380dc','http://shop.test/item/tea-3-1','shop.test','shop.test',1,21,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(22,'087114fe521c8665d3e69103-c45299c380dc','http://shop.test/item/tea-3-2','shop.test','shop.test',1,22,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(23,'5718fdebf9f1811fe87cef31','http://shop.test/list/tea?page=5','shop.test','shop.test',1,23,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(24,'c16124cabcce3792d9e4bdf8-3508f198a417','http://shop.test/item/tea-4-0','shop.test','shop.test',1,24,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(25,'ce591319ce3a04202c8641af-3508f198a417','http://shop.test/item/tea-4-1','shop.test','shop.test',1,25,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(26,'dc800187dd05c712bb60bd7a-3508f198a417','http://shop.test/item/tea-4-2','shop.test','shop.test',1,26,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(27,'03e5d67d723b4af8d6a2abc7-27fbd75b9f67','http://shop.test/item/tea-5-0','shop.test','shop.test',1,27,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(28,'07616cdf02eb03add042fa45-27fbd75b9f67','http://shop.test/item/tea-5-1','shop.test','shop.test',1,28,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(29,'12f701f98636ca554d36f984-27fbd75b9f67','http://shop.test/item/tea-5-2','shop.test','shop.test',1,29,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
