PRAGMA application_id = 1346587719;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('arguments','{"url": "http://shop.test/list/tools?page={page}", "pages": "1-", "items": ".product", "field.name": "h2", "field.price": ".price", "follow": "h2 a", "detail.sku": ".sku", "field.manual": ".manual::attr(href)", "download": ["manual"], "key": ["name"]}');
INSERT INTO "notes" VALUES('attempt','1');
INSERT INTO "notes" VALUES('column_types','{}');
INSERT INTO "notes" VALUES('command','"crawler crawl list_pages -s THROTTLE_RATE=0 -a ''url=http://shop.test/list/tools?page={page}'' -a pages=1- -a items=.product -a field.name=h2 -a field.price=.price -a ''follow=h2 a'' -a detail.sku=.sku -a ''field.manual=.manual::attr(href)'' -a download=manual -a key=name"');
INSERT INTO "notes" VALUES('finished','false');
INSERT INTO "notes" VALUES('first_attempt','1');
INSERT INTO "notes" VALUES('has_files','true');
INSERT INTO "notes" VALUES('identity','"b09dbcaa2c13a1f498ca848d11d20015486d86b041f962d63ba2649561e9aca1"');
INSERT INTO "notes" VALUES('kept:02ec9bd2a15155d437aa3325','8668');
INSERT INTO "notes" VALUES('kept:03ffedf0f2f1f159c484c510','12551');
INSERT INTO "notes" VALUES('kept:0572adc372308dd554ff315c','10873');
INSERT INTO "notes" VALUES('kept:25764a90645db6cbe44de687','3721');
INSERT INTO "notes" VALUES('kept:2a15518feb8cedcaebe182b9','1489');
INSERT INTO "notes" VALUES('kept:2b15c0a00f2c2d659f1fbecb','2019');
INSERT INTO "notes" VALUES('kept:33fe3a8d858ad97ad9b07420','9813');
INSERT INTO "notes" VALUES('kept:724238cbd3f9723a58f43c6c','5398');
INSERT INTO "notes" VALUES('kept:8d7f7319520f7e8d812fdf0f','11486');
INSERT INTO "notes" VALUES('kept:8d855822247bdd3f3e93a75c','4255');
INSERT INTO "notes" VALUES('kept:9e9ee06eed859a3d0915e5dc','233');
INSERT INTO "notes" VALUES('kept:ab085591336982ef0d7ade77','3191');
INSERT INTO "notes" VALUES('kept:aea21b22149d368ae251c818','6461');
INSERT INTO "notes" VALUES('kept:b9fd282b183881265162cebc','13081');
INSERT INTO "notes" VALUES('kept:c601f9ab624873b252b8f93e','6992');
INSERT INTO "notes" VALUES('kept:d69dcf0013ee9262de17c7e1','9281');
INSERT INTO "notes" VALUES('kept:d84428f729ab3a8a90376164','4787');
INSERT INTO "notes" VALUES('kept:df36fa5b4a66a88dc13c0cd9','2548');
INSERT INTO "notes" VALUES('kept:e4e6f5231759e52404415d7a','12019');
INSERT INTO "notes" VALUES('kept:e5d1a768e1031f9aa9dcc7ed','5930');
INSERT INTO "notes" VALUES('kept:edf12f508ba53e26882bf9da','877');
INSERT INTO "notes" VALUES('kept:ef53ddb7a19b88e56e12425c','8137');
INSERT INTO "notes" VALUES('kept:f03694e92070f5b3ad80eb81','10342');
INSERT INTO "notes" VALUES('kept:f09f5c942fb13478b89d2090','7605');
INSERT INTO "notes" VALUES('kept:f1008afe388fa5b156bd1024','13612');
INSERT INTO "notes" VALUES('kept:fe99a5cfc804a6a02bd4a099','14141');
INSERT INTO "notes" VALUES('key:0cab4604e94fa2ce3e38aab8','"a247b060f070060014fc83ce"');
INSERT INTO "notes" VALUES('key:2c99f9cfccb6597eaaa6a52d','"2ed2760ab66cacc24bad30a0"');
INSERT INTO "notes" VALUES('key:42bb658f0007d571162b2f1a','"b5a627b081d51b305919c8cd"');
INSERT INTO "notes" VALUES('key:44f084110e27e4cd10d7a12b','"7c8f86e8976124ac42df066a"');
INSERT INTO "notes" VALUES('key:4e8af4e259801a938aa6e5aa','"b34627cea8ad53e400cd9b6f"');
INSERT INTO "notes" VALUES('key:5303ec66cdcecaefa27afa11','"1bc0629b9301e3cc6bc6d42b"');
INSERT INTO "notes" VALUES('key:66befc124c8809ce8016c37d','"896f2046fd33aa92c42efe17"');
INSERT INTO "notes" VALUES('key:713964447db5af2265a3f577','"b4f53bc12eb283af1eede154"');
INSERT INTO "notes" VALUES('key:76069a89cb73d16c8f9398fb','"1073a9dc339422ba4b3063e6"');
INSERT INTO "notes" VALUES('key:8ca1ef9450ae57345250b70b','"732a6f538f8c8c6146b57e1b"');
INSERT INTO "notes" VALUES('key:a81f79813a218478f192a551','"525941d9f9fcde5d5ece5834"');
INSERT INTO "notes" VALUES('key:b4584f9b01a0b7d72917762c','"1772af75867ea77e757177c4"');
INSERT INTO "notes" VALUES('key:bebdd08a75746f81a0b8989b','"d88b1d69c2a1a77bdbfcd06c"');
INSERT INTO "notes" VALUES('key:c8569c43806b28a18c84326e','"b0da0ff0048fec7b25027603"');
INSERT INTO "notes" VALUES('key:d5aa8d2a34125e34b05dbc00','"4d78514fe3f53f963bc6c04e"');
INSERT INTO "notes" VALUES('key:e6942412b55225df912330e9','"0ba7bb8446fce6eaae97b8d9"');
INSERT INTO "notes" VALUES('key:e709190f483a024c30df83b6','"1bcf2fe3f6d8b47c26258c50"');
INSERT INTO "notes" VALUES('key:f9dfe5e52a3138a83394b8e7','"570ea44c13d960d218d9ae0d"');
INSERT INTO "notes" VALUES('list:','{"pages": 7, "rows": 21, "repeated_rows": 0, "most_rows": 3, "is_whole": true, "total": null, "empty_in_a_row": 0, "alike_in_a_row": 0, "failures_in_a_row": 0, "fingerprint": [["3b488ce0cf6f", "d9df51261160", "46a6cfdbebe1"], ["8d73b61827d3", "87a6aa6dabff", "31a3f3691def"]], "last_with_rows": 7, "end": "", "end_url": "", "end_number": null}');
INSERT INTO "notes" VALUES('list_look','["HTML", [], [], true, true, false, false, false, false]');
INSERT INTO "notes" VALUES('marks','{"ok.jsonl": [6466, 4043307043, 180791322], "skipped.jsonl": [0, 0, 0], "items.jsonl": [3597, 2742223434, 3907483913], "failed.jsonl": [0, 0, 0], "pages.warc.gz": [14672, 3874613709, 1000356107]}');
INSERT INTO "notes" VALUES('page:095cbe982808c0a6c7edd3ab-410230e802e9','[14141, "http://shop.test/item/tools-7-2", "2026-12-29T06:38:16.525013+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:0d006e3b9647e174e85d70be','[2548, "http://shop.test/list/tools?page=3", "2026-12-29T06:37:45.266883+00:00", "parse", "{\"url\": \"http://shop.test/list/tools?page=3\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 2}, \"cb_kwargs\": {\"home\": \"shop.test\", \"number\": 3, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tools?page=2\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"a4636112-5\", \"cb_kwargs.usual\": \"a4636112-6\"}}", false]');
INSERT INTO "notes" VALUES('page:0daec157baa14a4895c6169a-33d4962b0765','[9813, "http://shop.test/item/tools-5-1", "2026-12-29T06:37:45.469613+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:0ea20dd5b190981ff3a63de1-410230e802e9','[13081, "http://shop.test/item/tools-7-0", "2026-12-29T06:37:45.586680+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:2380f91d01bc843a1b27c5e2-4d8d6c86fed5','[8137, "http://shop.test/item/tools-4-1", "2026-12-29T06:37:45.428934+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:3d4e8744e2091f3f49f62374-33d4962b0765','[10342, "http://shop.test/item/tools-5-2", "2026-12-29T06:37:45.470112+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:547179c0f13cc466dd6386b8-cff27aea05ac','[5930, "http://shop.test/item/tools-3-1", "2026-12-29T06:37:45.360533+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:5e90641eca47fc7603bcf04d-10d2d5ce2f35','[2019, "http://shop.test/item/tools-1-1", "2026-12-29T06:37:45.243041+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:605544bf64a693a4947503ab-ff07e89c023c','[11486, "http://shop.test/item/tools-6-0", "2026-12-29T06:37:45.545775+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:65d2e18b8256dd2f6cff3ed0-ff4bdd4b67b5','[3721, "http://shop.test/item/tools-2-1", "2026-12-29T06:37:45.274334+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:72522229b2e320a028187ff5-ff07e89c023c','[12019, "http://shop.test/item/tools-6-1", "2026-12-29T06:37:45.562843+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:910ae0078baf17bb28fac379','[6992, "http://shop.test/list/tools?page=5", "2026-12-29T06:37:45.419564+00:00", "parse", "{\"url\": \"http://shop.test/list/tools?page=5\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 4}, \"cb_kwargs\": {\"home\": \"shop.test\", \"number\": 5, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tools?page=4\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"a4636112-17\", \"cb_kwargs.usual\": \"a4636112-18\"}}", false]');
INSERT INTO "notes" VALUES('page:957090fa8a894c5070eea94b','[10873, "http://shop.test/list/tools?page=7", "2026-12-29T06:37:45.510306+00:00", "parse", "{\"url\": \"http://shop.test/list/tools?page=7\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": true, \"depth\": 6}, \"cb_kwargs\": {\"home\": \"shop.test\", \"number\": 7, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tools?page=6\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"a4636112-29\", \"cb_kwargs.usual\": \"a4636112-30\"}}", false]');
INSERT INTO "notes" VALUES('page:a42f351db80e9c167d0239d5-410230e802e9','[13612, "http://shop.test/item/tools-7-1", "2026-12-29T06:37:45.602596+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:adfb21255f79a28112a659f4-ff07e89c023c','[12551, "http://shop.test/item/tools-6-2", "2026-12-29T06:37:45.569924+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:b34ff05df0a4738fc109078d','[877, "http://shop.test/list/tools?page=2", "2026-12-29T06:37:45.200971+00:00", "parse", "{\"url\": \"http://shop.test/list/tools?page=2\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 1}, \"cb_kwargs\": {\"home\": \"shop.test\", \"number\": 2, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tools?page=1\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"a4636112-0\", \"cb_kwargs.usual\": \"a4636112-1\"}}", false]');
INSERT INTO "notes" VALUES('page:b81a4ac6160c0c67f9d11b18-cff27aea05ac','[6461, "http://shop.test/item/tools-3-2", "2026-12-29T06:37:45.386086+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:bb2eaeaf103c9f1096a0eb0b','[8668, "http://shop.test/list/tools?page=6", "2026-12-29T06:37:45.467421+00:00", "parse", "{\"url\": \"http://shop.test/list/tools?page=6\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 5}, \"cb_kwargs\": {\"home\": \"shop.test\", \"number\": 6, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tools?page=5\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"a4636112-24\", \"cb_kwargs.usual\": \"a4636112-25\"}}", false]');
INSERT INTO "notes" VALUES('page:c8df96a016ded460863dd8cf-10d2d5ce2f35','[1489, "http://shop.test/item/tools-1-0", "2026-12-29T06:37:45.229166+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:cc533f6b95c463ff3719400c-cff27aea05ac','[5398, "http://shop.test/item/tools-3-0", "2026-12-29T06:37:45.337345+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:d37be0491ec68ca9583c617f','[4787, "http://shop.test/list/tools?page=4", "2026-12-29T06:37:45.331597+00:00", "parse", "{\"url\": \"http://shop.test/list/tools?page=4\", \"priority\": 1, \"meta\": {\"polite_duplicate_means\": \"past_end\", \"polite_is_ahead\": false, \"depth\": 3}, \"cb_kwargs\": {\"home\": \"shop.test\", \"number\": 4, \"usual_signs\": [], \"usual\": {\"kind\": \"HTML\", \"is_closed\": true, \"has_frame\": true}}, \"callback\": \"parse\", \"errback\": \"page_failed\", \"headers\": {\"Referer\": [\"http://shop.test/list/tools?page=3\"]}, \"shared\": {\"cb_kwargs.usual_signs\": \"a4636112-12\", \"cb_kwargs.usual\": \"a4636112-13\"}}", false]');
INSERT INTO "notes" VALUES('page:d3ba8dd4f2df8b5712a402bf','[233, "http://shop.test/list/tools?page=1", "2026-12-29T06:37:45.168955+00:00", "parse", "{\"url\": \"http://shop.test/list/tools?page=1\", \"meta\": {\"polite_duplicate_means\": \"past_end\", \"is_start_request\": true}, \"cb_kwargs\": {\"number\": 1}, \"callback\": \"parse\", \"errback\": \"page_failed\"}", false]');
INSERT INTO "notes" VALUES('page:e36e1f48a491c1ce764bf631-4d8d6c86fed5','[7605, "http://shop.test/item/tools-4-0", "2026-12-29T06:37:45.428201+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:fb7b0c457d5501542c28bab8-10d2d5ce2f35','[3191, "http://shop.test/item/tools-1-2", "2026-12-29T06:37:45.246784+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:fc3e460bfd491df8193e810e-ff4bdd4b67b5','[4255, "http://shop.test/item/tools-2-2", "2026-12-29T06:37:45.298430+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('page:fda08ec72cbebd49ba484782-33d4962b0765','[9281, "http://shop.test/item/tools-5-0", "2026-12-29T06:37:45.466545+00:00", "parse_detail", null, false]');
INSERT INTO "notes" VALUES('practice','false');
INSERT INTO "notes" VALUES('row_key','[["name"], [], false, false]');
INSERT INTO "notes" VALUES('rows:2072a5b15a98d27179e6e6f8249703bc','"http://shop.test/list/tools?page=1"');
INSERT INTO "notes" VALUES('rows:28398ed9aeaa13f9ed3ce215cd6728b8','"http://shop.test/list/tools?page=5"');
INSERT INTO "notes" VALUES('rows:3569614e1cad2a01621a441c37a422f5','"http://shop.test/list/tools?page=4"');
INSERT INTO "notes" VALUES('rows:3573a44db28ba7a656d679b7df232ddf','"http://shop.test/list/tools?page=5"');
INSERT INTO "notes" VALUES('rows:622eb4756d6bb75c3204b459963d96e1','"http://shop.test/list/tools?page=2"');
INSERT INTO "notes" VALUES('rows:76db07b2590b6887eece4e3b5b6dfeae','"http://shop.test/list/tools?page=3"');
INSERT INTO "notes" VALUES('rows:8123c83629279400417b00db43269349','"http://shop.test/list/tools?page=2"');
INSERT INTO "notes" VALUES('rows:81f6d906d72b7b205f2e7269fdb62d30','"http://shop.test/list/tools?page=6"');
INSERT INTO "notes" VALUES('rows:98ddc8efce0d0a79e55a41aed5781da0','"http://shop.test/list/tools?page=7"');
INSERT INTO "notes" VALUES('rows:ad8fa6d3115b24bdd4fbdb7e5d24f17c','"http://shop.test/list/tools?page=6"');
INSERT INTO "notes" VALUES('rows:b3e763fbd78929afded20cb5149bb6a4','"http://shop.test/list/tools?page=7"');
INSERT INTO "notes" VALUES('rows:be7e665e48e2b105312b4100f7b07fdb','"http://shop.test/list/tools?page=4"');
INSERT INTO "notes" VALUES('rows:f037eeeb76594459277fa5e01d0ad8aa','"http://shop.test/list/tools?page=3"');
INSERT INTO "notes" VALUES('rows:f8f94870005f910afc62ca2e791884f9','"http://shop.test/list/tools?page=1"');
INSERT INTO "notes" VALUES('settings','{}');
INSERT INTO "notes" VALUES('source','"8d9f086fa0e966c9e501ef31c76a7c33b05dba9bb6fc5bf7f1c74f0358be420e"');
INSERT INTO "notes" VALUES('spider','"list_pages"');
INSERT INTO "notes" VALUES('started_at','"2026-12-29T06:37:44.489Z"');
INSERT INTO "notes" VALUES('tallies','{"items": 18, "duplicates": 0, "start_items": 0, "position": 1, "repeated_rows": 0, "unchanged": 0, "bytes_saved": 0, "items_in_closed_feeds": 0}');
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
INSERT INTO "requests" VALUES(1,'d3ba8dd4f2df8b5712a402bf','http://shop.test/list/tools?page=1','shop.test','shop.test',0,1,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(2,'b34ff05df0a4738fc109078d','http://shop.test/list/tools?page=2','shop.test','shop.test',1,2,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(3,'c8df96a016ded460863dd8cf-10d2d5ce2f35','http://shop.test/item/tools-1-0','shop.test','shop.test',1,3,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(4,'5e90641eca47fc7603bcf04d-10d2d5ce2f35','http://shop.test/item/tools-1-1','shop.test','shop.test',1,4,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(5,'fb7b0c457d5501542c28bab8-10d2d5ce2f35','http://shop.test/item/tools-1-2','shop.test','shop.test',1,5,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(6,'0d006e3b9647e174e85d70be','http://shop.test/list/tools?page=3','shop.test','shop.test',1,6,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(7,'6be22e8a89c4895c7589b943-ff4bdd4b67b5','http://shop.test/item/tools-2-0','shop.test','shop.test',3,38,1,1,'{"url": "http://shop.test/item/tools-2-0", "priority": 1, "dont_filter": true, "meta": {"depth": 2}, "cb_kwargs": {"item": {"url": "http://shop.test/list/tools?page=2", "name": "tools-2-0", "price": "$16.50", "manual": null}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tools?page=2"]}, "shared": {"cb_kwargs.item": "a4636112-7"}}','{"url": "http://shop.test/moved/tools-2-0", "priority": 3, "dont_filter": true, "meta": {"depth": 2, "download_timeout": 30.0, "_scheme_proxy": true, "proxy": "http://127.0.0.1:54699", "polite_sent": 1, "download_slot": "shop.test", "download_latency": 0.017237643000044045, "redirect_times": 1, "redirect_ttl": 19, "redirect_urls": ["http://shop.test/item/tools-2-0"], "redirect_reasons": [302]}, "cb_kwargs": {"item": {"url": "http://shop.test/list/tools?page=2", "name": "tools-2-0", "price": "$16.50", "manual": null}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Accept": ["text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"], "Accept-Language": ["en"], "User-Agent": ["PoliteCrawler/0.1.0"], "Accept-Encoding": ["gzip, deflate, br, zstd"], "Referer": ["http://shop.test/item/tools-2-0"]}, "shared": {"cb_kwargs.item": "a4636112-7", "meta.redirect_urls": "a4636112-51", "meta.redirect_reasons": "a4636112-52"}}',NULL);
INSERT INTO "requests" VALUES(8,'65d2e18b8256dd2f6cff3ed0-ff4bdd4b67b5','http://shop.test/item/tools-2-1','shop.test','shop.test',1,8,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(9,'fc3e460bfd491df8193e810e-ff4bdd4b67b5','http://shop.test/item/tools-2-2','shop.test','shop.test',1,9,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(10,'ae22a3bc843bd6c18ee29663-fd8740aae1aa','http://shop.test/manual/tools-1-1.pdf','shop.test','shop.test',2,10,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(11,'d37be0491ec68ca9583c617f','http://shop.test/list/tools?page=4','shop.test','shop.test',1,11,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(12,'cc533f6b95c463ff3719400c-cff27aea05ac','http://shop.test/item/tools-3-0','shop.test','shop.test',1,12,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(13,'547179c0f13cc466dd6386b8-cff27aea05ac','http://shop.test/item/tools-3-1','shop.test','shop.test',1,13,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(14,'b81a4ac6160c0c67f9d11b18-cff27aea05ac','http://shop.test/item/tools-3-2','shop.test','shop.test',1,14,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(15,'910ae0078baf17bb28fac379','http://shop.test/list/tools?page=5','shop.test','shop.test',1,15,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(16,'e36e1f48a491c1ce764bf631-4d8d6c86fed5','http://shop.test/item/tools-4-0','shop.test','shop.test',1,16,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(17,'2380f91d01bc843a1b27c5e2-4d8d6c86fed5','http://shop.test/item/tools-4-1','shop.test','shop.test',1,17,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(18,'57aea80ceeedb9f5d71f5863-4d8d6c86fed5','http://shop.test/item/tools-4-2','shop.test','shop.test',0,39,1,1,'{"url": "http://shop.test/item/tools-4-2", "priority": 1, "dont_filter": true, "meta": {"depth": 4}, "cb_kwargs": {"item": {"url": "http://shop.test/list/tools?page=4", "name": "tools-4-2", "price": "$22.50", "manual": null}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tools?page=4"]}, "shared": {"cb_kwargs.item": "a4636112-21"}}','{"url": "http://shop.test/item/tools-4-2", "dont_filter": true, "meta": {"depth": 4, "download_timeout": 30.0, "_scheme_proxy": true, "proxy": "http://127.0.0.1:54699", "polite_sent": 1, "download_slot": "shop.test", "download_latency": 0.023302475000036793, "polite_last_status": 500, "retry_times": 1}, "cb_kwargs": {"item": {"url": "http://shop.test/list/tools?page=4", "name": "tools-4-2", "price": "$22.50", "manual": null}}, "callback": "parse_detail", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tools?page=4"], "Accept": ["text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"], "Accept-Language": ["en"], "User-Agent": ["PoliteCrawler/0.1.0"], "Accept-Encoding": ["gzip, deflate, br, zstd"]}, "shared": {"cb_kwargs.item": "a4636112-21"}}',NULL);
INSERT INTO "requests" VALUES(19,'a7d5e38e80bc6ca204b3732b-a9a54572bfc6','http://shop.test/manual/tools-3-1.pdf','shop.test','shop.test',2,19,1,1,'{"url": "http://shop.test/manual/tools-3-1.pdf", "priority": 2, "dont_filter": true, "meta": {"polite_file_ticket": "7f414616c33a4491b43c140d957a0a59", "referrer_policy": "strict-origin-when-cross-origin", "depth": 4}, "cb_kwargs": {"item": {"url": "http://shop.test/list/tools?page=3", "name": "tools-3-1", "price": "$89.50", "manual": "http://shop.test/manual/tools-3-1.pdf", "detail_url": "http://shop.test/item/tools-3-1", "sku": "SKU tools-3-1"}, "link": "http://shop.test/manual/tools-3-1.pdf", "skipped": []}, "callback": "parse_file", "errback": "file_failed", "headers": {"Referer": ["http://shop.test/item/tools-3-1"]}, "shared": {"cb_kwargs.item": "a4636112-22", "cb_kwargs.skipped": "a4636112-23"}}',NULL,NULL);
INSERT INTO "requests" VALUES(20,'bb2eaeaf103c9f1096a0eb0b','http://shop.test/list/tools?page=6','shop.test','shop.test',1,20,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(21,'fda08ec72cbebd49ba484782-33d4962b0765','http://shop.test/item/tools-5-0','shop.test','shop.test',1,21,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(22,'0daec157baa14a4895c6169a-33d4962b0765','http://shop.test/item/tools-5-1','shop.test','shop.test',1,22,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(23,'3d4e8744e2091f3f49f62374-33d4962b0765','http://shop.test/item/tools-5-2','shop.test','shop.test',1,23,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(24,'957090fa8a894c5070eea94b','http://shop.test/list/tools?page=7','shop.test','shop.test',1,24,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(25,'9584fb68bc22cf39b7ee02b4','http://shop.test/list/tools?page=8','shop.test','shop.test',1,25,1,1,'{"url": "http://shop.test/list/tools?page=8", "priority": 1, "meta": {"polite_duplicate_means": "past_end", "polite_is_ahead": true, "depth": 6}, "cb_kwargs": {"home": "shop.test", "number": 8, "usual_signs": [], "usual": {"kind": "HTML", "is_closed": true, "has_frame": true}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tools?page=6"]}, "shared": {"cb_kwargs.usual_signs": "a4636112-31", "cb_kwargs.usual": "a4636112-32"}}',NULL,NULL);
INSERT INTO "requests" VALUES(26,'ac010233458e83a29cd54010','http://shop.test/list/tools?page=9','shop.test','shop.test',1,26,1,1,'{"url": "http://shop.test/list/tools?page=9", "priority": 1, "meta": {"polite_duplicate_means": "past_end", "polite_is_ahead": true, "depth": 6}, "cb_kwargs": {"home": "shop.test", "number": 9, "usual_signs": [], "usual": {"kind": "HTML", "is_closed": true, "has_frame": true}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tools?page=6"]}, "shared": {"cb_kwargs.usual_signs": "a4636112-33", "cb_kwargs.usual": "a4636112-34"}}',NULL,NULL);
INSERT INTO "requests" VALUES(27,'4386441ae4a135c2075d3621','http://shop.test/list/tools?page=10','shop.test','shop.test',1,27,1,1,'{"url": "http://shop.test/list/tools?page=10", "priority": 1, "meta": {"polite_duplicate_means": "past_end", "polite_is_ahead": true, "depth": 6}, "cb_kwargs": {"home": "shop.test", "number": 10, "usual_signs": [], "usual": {"kind": "HTML", "is_closed": true, "has_frame": true}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tools?page=6"]}, "shared": {"cb_kwargs.usual_signs": "a4636112-35", "cb_kwargs.usual": "a4636112-36"}}',NULL,NULL);
INSERT INTO "requests" VALUES(28,'605544bf64a693a4947503ab-ff07e89c023c','http://shop.test/item/tools-6-0','shop.test','shop.test',1,28,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(29,'72522229b2e320a028187ff5-ff07e89c023c','http://shop.test/item/tools-6-1','shop.test','shop.test',1,29,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(30,'adfb21255f79a28112a659f4-ff07e89c023c','http://shop.test/item/tools-6-2','shop.test','shop.test',1,30,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(31,'19719143b49df8981ba7c765','http://shop.test/list/tools?page=11','shop.test','shop.test',1,34,1,1,'{"url": "http://shop.test/list/tools?page=11", "priority": 1, "meta": {"polite_duplicate_means": "past_end", "polite_is_ahead": true, "depth": 7}, "cb_kwargs": {"home": "shop.test", "number": 11, "usual_signs": [], "usual": {"kind": "HTML", "is_closed": true, "has_frame": true}}, "callback": "parse", "errback": "page_failed", "headers": {"Referer": ["http://shop.test/list/tools?page=7"]}, "shared": {"cb_kwargs.usual_signs": "a4636112-46", "cb_kwargs.usual": "a4636112-47"}}',NULL,NULL);
INSERT INTO "requests" VALUES(32,'0ea20dd5b190981ff3a63de1-410230e802e9','http://shop.test/item/tools-7-0','shop.test','shop.test',1,35,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(33,'a42f351db80e9c167d0239d5-410230e802e9','http://shop.test/item/tools-7-1','shop.test','shop.test',1,36,2,1,NULL,NULL,NULL);
INSERT INTO "requests" VALUES(34,'095cbe982808c0a6c7edd3ab-410230e802e9','http://shop.test/item/tools-7-2','shop.test','shop.test',1,37,2,1,NULL,NULL,NULL);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE INDEX delivered_by_id ON delivered (id);
COMMIT;
