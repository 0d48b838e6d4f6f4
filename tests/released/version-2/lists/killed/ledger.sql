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
INSERT INTO "notes" VALUES('finished','false');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('identity','"5869eaf6be6d994d848d6d510fd3380a48f0275b503a54be1bbf35ce6209461e"');
INSERT INTO "notes" VALUES('kept:0dea63cdcd36ece59b4f0507','1958');
INSERT INTO "notes" VALUES('kept:291a3ebf793c735d333245f5','3012');
INSERT INTO "notes" VALUES('kept:37eeec6d034cf29982f98344','4154');
INSERT INTO "notes" VALUES('kept:42887168264c66acdfce2d5c','734');
INSERT INTO "notes" VALUES('kept:534be0bec9fb3d76197f353b','1345');
INSERT INTO "notes" VALUES('kept:7382819bca58c2b59694baf6','3540');
INSERT INTO "notes" VALUES('kept:89203e5c34ee1446cadae05c','231');
INSERT INTO "notes" VALUES('kept:8c81ee115fd8f69396ad385b','5208');
INSERT INTO "notes" VALUES('kept:a6aab6bdb08ce8d945b587a3','5734');
INSERT INTO "notes" VALUES('kept:cae2d384752ee9c10428ce36','6262');
INSERT INTO "notes" VALUES('kept:ef72835c9bbbb79e7b1a38ad','2486');
INSERT INTO "notes" VALUES('kept:f4ea736722339a6b92863437','4682');
INSERT INTO "notes" VALUES('key:17f47b480bca5bedf0c940b7','"57ddb48a932da5b1d6add5b0"');
INSERT INTO "notes" VALUES('key:3e7f3c70fcfc90a7a22d35b4','"e3239c9f486dac6eb229bae4"');
INSERT INTO "notes" VALUES('key:508037e705287d0afa4594d1','"a1d4c93f4390f4c9f91bc975"');
INSERT INTO "notes" VALUES('key:7915a123c56c95e9b0c25229','"c3b991cd9e0591ab2ff193ba"');
INSERT INTO "notes" VALUES('key:9223eb732d58d977c5132235','"cb6dd010f56bee03119e9ae2"');
INSERT INTO "notes" VALUES('key:b3a791c7f9c3ca98c70756f5','"6b7237f7755cd5ec05f76f62"');
INSERT INTO "notes" VALUES('key:bdc9ff245260332711f1af22','"c26ae2a1c85b2f1766d1a6fe"');
INSERT INTO "notes" VALUES('key:c1264c0606772c02cc5cfee8','"a2840982ccc815a26e65c12f"');
INSERT INTO "notes" VALUES('list:http://shop.test/list/tea','{"pages": 3, "rows": 9, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["71bb0e98a8f1", "1e0da8e3b055", "88940061a46f"], ["899618a0029d", "ede04324a6a9", "6ea1270a5df1"]], "last_with_rows": -1, "end": "", "end_url": "", "end_number": null}');
INSERT INTO "notes" VALUES('list_look','["HTML", [], [], true, true, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [2771, 1291317795, 2751820294], "skipped.jsonl": [0, 0, 0], "items.jsonl": [1307, 723931514, 583735438], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [6789, 3260157676, 2366147168]}');
INSERT INTO "notes" VALUES('page:05c347415cbe26c0f3474e35-b548799b1a14','[2486, "http://shop.test/item/tea-1-1", "2026-12-29T06:38:18.769278+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:087114fe521c8665d3e69103-c45299c380dc','[5208, "http://shop.test/item/tea-3-2", "2026-12-29T06:38:18.806951+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:3b09018480312d58a30750de','[1345, "http://shop.test/list/tea?page=2", "2026-12-29T06:38:18.758047+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=2\", \"priority\": 1, \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"polite_duplicate_means\": \"past_end\", \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea\"]}, \"shared\": {\"cb_kwargs.columns\": \"1480c212-2\", \"cb_kwargs.usual_signs\": \"1480c212-3\", \"cb_kwargs.usual\": \"1480c212-4\"}}", false]');
INSERT INTO "notes" VALUES('page:42a6fe8e58aabd072be28527-b548799b1a14','[3012, "http://shop.test/item/tea-1-2", "2026-12-29T06:38:18.770055+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:4990692896aab6866e9cd8b1-69252599266e','[4682, "http://shop.test/item/tea-2-2", "2026-12-29T06:38:18.785185+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:71285f290b3595ddd6af030a-69252599266e','[4154, "http://shop.test/item/tea-2-1", "2026-12-29T06:38:18.782127+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:795853c11497d2f41eb42581','[734, "http://shop.test/list/tea", "2026-12-29T06:38:18.737628+00:00", "parse", "{\"url\": \"http://shop.test/list/tea\", \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/\"]}, \"shared\": {\"cb_kwargs.columns\": \"1480c212-0\"}}", false]');
INSERT INTO "notes" VALUES('page:914a12ecb9db87eedfdff412-c45299c380dc','[6262, "http://shop.test/item/tea-3-1", "2026-12-29T06:38:18.808363+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:97800ab66988286ac1a48bcb','[3540, "http://shop.test/list/tea?page=3", "2026-12-29T06:38:18.783966+00:00", "parse", "{\"url\": \"http://shop.test/list/tea?page=3\", \"priority\": 1, \"meta\": {\"polite_search\": \"http://shop.test/list/tea\", \"polite_duplicate_means\": \"past_end\", \"depth\": 3}, \"cb_kwargs\": {\"home\": \"shop.test\", \"name\": \"http://shop.test/list/tea\", \"columns\": {\"list\": \"tea\"}, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tea?page=2\"]}, \"shared\": {\"cb_kwargs.columns\": \"1480c212-8\", \"cb_kwargs.usual_signs\": \"1480c212-9\", \"cb_kwargs.usual\": \"1480c212-10\"}}", false]');
INSERT INTO "notes" VALUES('page:baf80d503694259e75c7a09d-b548799b1a14','[1958, "http://shop.test/item/tea-1-0", "2026-12-29T06:38:18.763870+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:dd0cdcf7f0c5777d45da26f9-c45299c380dc','[5734, "http://shop.test/item/tea-3-0", "2026-12-29T06:38:18.807930+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:e2996d4bdc76fd60c9812837','[231, "http://shop.test/", "2026-12-29T06:38:18.727467+00:00", "parse_lists", "{\"url\": \"http://shop.test/\", \"meta\": {\"is_start_request\": true}, \"callback\": \"parse_lists\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], ["list"], false, false]');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea1af70ac441c961476072793d8644cc1b','"http://shop.test/list/tea?page=2"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea23f7deb6984013bffa0afa9a11db6c6e','"http://shop.test/list/tea?page=3"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea5bf16d80d4adaa359cb0992a42a99479','"http://shop.test/list/tea?page=2"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/tea7b51774b636ba06ba6f8e5eb4ae6d7d1','"http://shop.test/list/tea"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/teaa862ea38b198d3ced7b63dbaeed46818','"http://shop.test/list/tea"');
INSERT INTO "notes" VALUES('rows:http://shop.test/list/teae2ed8c5fb2b270507337078f14e67a07','"http://shop.test/list/tea?page=3"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"5742ae38827db4773e43c89d77c73e5f4fc5b0379379970344abd0c1e50f2cfc"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:38:18.263Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 8, "duplicates": 0, "start_items": 0, "position": 1, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(3,'91210a14a0d90a81198e099f','http://shop.test/list/coffee','shop.test','shop.test',-1,16,1,1,'{"url": "http://shop.test/list/coffee", "meta": {"polite_search": "http://shop.test/list/coffee", "depth": 1}, "cb_kwargs": {"home": "shop.test", "name": "http://shop.test/list/coffee", "columns": {"list": "coffee"}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/"]}, "shared": {"cb_kwargs.columns": "1480c212-1"}}','{"url": "http://shop.test/list/coffee", "priority": -1, "meta": {"polite_search": "http://shop.test/list/coffee", "depth": 1, "download_timeout": 30.0, "_scheme_proxy": true, "proxy": "http://127.0.0.1:54835", "polite_sent": 1, "download_slot": "shop.test", "download_latency": 0.005144706999999471, "polite_last_status": 500, "retry_times": 1}, "cb_kwargs": {"home": "shop.test", "name": "http://shop.test/list/coffee", "columns": {"list": "coffee"}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/"], "Accept": ["text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"], "Accept-Language": ["en"], "User-Agent": ["PoliteCrawler/0.1.0"], "Accept-Encoding": ["gzip, deflate, br, zstd"]}, "shared": {"cb_kwargs.columns": "1480c212-1"}}',NULL);
INSERT INTO "requests" VALUES(4,'3b09018480312d58a30750de','http://shop.test/list/tea?page=2','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'baf80d503694259e75c7a09d-b548799b1a14','http://shop.test/item/tea-1-0','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'05c347415cbe26c0f3474e35-b548799b1a14','http://shop.test/item/tea-1-1','shop.test','shop.test',1,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'42a6fe8e58aabd072be28527-b548799b1a14','http://shop.test/item/tea-1-2','shop.test','shop.test',1,7,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(8,'97800ab66988286ac1a48bcb','http://shop.test/list/tea?page=3','shop.test','shop.test',1,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'d2db464310935caa1b0b74b2-69252599266e','http://shop.test/item/tea-2-0','shop.test','shop.test',3,17,1,1,'{"url": "http://shop.test/item/tea-2-0", "priority": 1, "dont_filter": true, "meta": {"depth": 3}, "cb_kwargs": {"item": {"url": "http://shop.test/list/tea?page=2", "list": "tea", "name": "tea-2-0", "price": "$16.50"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tea?page=2"]}, "shared": {"cb_kwargs.item": "1480c212-11"}}','{"url": "http://shop.test/moved/tea-2-0", "priority": 3, "dont_filter": true, "meta": {"depth": 3, "download_timeout": 30.0, "_scheme_proxy": true, "proxy": "http://127.0.0.1:54835", "polite_sent": 1, "download_slot": "shop.test", "download_latency": 0.009336676999964766, "redirect_times": 1, "redirect_ttl": 19, "redirect_urls": ["http://shop.test/item/tea-2-0"], "redirect_reasons": [302]}, "cb_kwargs": {"item": {"url": "http://shop.test/list/tea?page=2", "list": "tea", "name": "tea-2-0", "price": "$16.50"}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Accept": ["text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"], "Accept-Language": ["en"], "User-Agent": ["PoliteCrawler/0.1.0"], "Accept-Encoding": ["gzip, deflate, br, zstd"], "Referer": ["http://shop.test/item/tea-2-0"]}, "shared": {"cb_kwargs.item": "1480c212-11", "meta.redirect_urls": "1480c212-20", "meta.redirect_reasons": "1480c212-21"}}',NULL);
INSERT INTO "requests" VALUES(10,'71285f290b3595ddd6af030a-69252599266e','http://shop.test/item/tea-2-1','shop.test','shop.test',1,10,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(11,'4990692896aab6866e9cd8b1-69252599266e','http://shop.test/item/tea-2-2','shop.test','shop.test',1,11,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(12,'ba5ffeaeec954b3d7daee051','http://shop.test/list/tea?page=4','shop.test','shop.test',1,12,1,1,'{"url": "http://shop.test/list/tea?page=4", "priority": 1, "meta": {"polite_search": "http://shop.test/list/tea", "polite_duplicate_means": "past_end", "depth": 4}, "cb_kwargs": {"home": "shop.test", "name": "http://shop.test/list/tea", "columns": {"list": "tea"}, "usual_signs": [], "usual": {"kind": "HTML", "is_closed": true, "has_frame": true}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tea?page=3"]}, "shared": {"cb_kwargs.columns": "1480c212-14", "cb_kwargs.usual_signs": "1480c212-15", "cb_kwargs.usual": "1480c212-16"}}',NULL,NULL);
INSERT INTO "requests" VALUES(13,'dd0cdcf7f0c5777d45da26f9-c45299c380dc','http://shop.test/item/tea-3-0','shop.test','shop.test',1,13,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(14,'914a12ecb9db87eedfdff412-c45299c380dc','http://shop.test/item/tea-3-1','shop.test','shop.test',1,14,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(15,'087114fe521c8665d3e69103-c45299c380dc','http://shop.test/item/tea-3-2','shop.test','shop.test',1,15,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
