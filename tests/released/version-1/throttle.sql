PRAGMA application_id = 1346589768;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE paces (key TEXT PRIMARY KEY, document TEXT, updated REAL)
                WITHOUT ROWID;
INSERT INTO "paces" VALUES('host:shop.test','{"last_token":1798214544.4255023,"members":{},"latest":1798214544.440481,"skew":0.0,"paused_until":1798215144.4299626,"pause_cause":"retry_after","serial":11,"refused_through":11,"refusals_in_a_row":1,"heard_at":1798214544.4299626,"scout_until":-Infinity,"depth":0,"sent_at_depth":4,"learner":{"rate":4.955840103457885,"places":Infinity,"marks":[[1798214543.6142514,8],[1798214544.4256296,11]],"refusal":[1798214544.4256296,11,0,false,1798214544.4256296],"survived":3.6974124396481276,"refused_rate":9.987226769098037,"safe_rate":3.697993437047847,"step":0.3401430229184485,"stage":0.4,"stay":0.0,"stay_until":0.0,"window":0.0,"burst":5.5,"suspect_depth":0,"stray_gap":6,"strays":0,"best_rate":3.697993437047847},"distress":{"places":Infinity,"baseline":0.0023826209999242565,"rounds":0,"since":0,"latencies":[0.0012,0.0016,0.0014,0.0019,0.0013,0.0011],"losses":0,"depth":1,"load":6,"cut_for":[],"truce":0},"quotas":{"windows":{},"margin":0.0,"newest":0}}',1.79821454444048094752e+09);
COMMIT;
