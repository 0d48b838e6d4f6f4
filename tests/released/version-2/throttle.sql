PRAGMA application_id = 1346589768;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE paces (key TEXT PRIMARY KEY, document TEXT, updated REAL)
                WITHOUT ROWID;
INSERT INTO "paces" VALUES('group:night','{"version":2,"last_token":1798526400.217046,"members":{},"latest":1798526401.730614,"skew":0.0}',1.79852640173061394685e+09);
INSERT INTO "paces" VALUES('host:shop.test','{"version":2,"last_token":1798526400.2161098,"members":{},"latest":1798526401.730614,"skew":0.0,"paused_until":1798527000.2252042,"pause_cause":"retry_after","serial":26,"refused_through":26,"refusals_in_a_row":1,"closed":[[1798526400.217046,26],1798526400.217046,1798526400.217046],"heard_at":1798526400.220436,"scout_until":-Infinity,"refusal_forms":[],"learner":{"rate":5.314948036066344,"safe":4.398254061403785,"too_fast":6.422701424635165,"run":[1798526399.00879,20],"trial":[1798526399.4642634,22],"burst":6.0,"is_burst_known":true,"pause":1.0555095672607422,"refuses_late":false},"noise":{"level":0.0,"newest":25,"first":null,"strays":0,"since":0,"latest":0,"quiet_until":0,"test_ends_at":-Infinity,"best_safe":null,"is_limit_stated":true},"concurrency":{"limit":Infinity,"peak":0,"sent_at_peak":7,"refused_at_peak":0,"most_served":1,"hold":0.0,"hold_until":0.0},"distress":{"concurrency":Infinity,"baseline":0.0021221723000326527,"rounds":1,"since":0,"latencies":[0.0034,0.0073,0.0009,0.0011,0.0009],"losses":0,"depth":1,"load":5,"cut_for":[],"cool_down":0},"quotas":{"windows":{},"margin":0.0,"newest":0,"findings":{}}}',1.79852640173061394685e+09);
COMMIT;
