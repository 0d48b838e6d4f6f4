"""Our own Scrapy signals, with the arguments that each is sent with."""

# host: what the gate knows of it has changed.
host_changed = object()
# permit, answer: an answer has come from the network.
answer_received = object()
# An answer that came earlier has turned out to be a refusal.
refusal_found = object()
# url, form: such an answer has proved to be a refusal, since a pause got the page served.
refusal_proved = object()
# url, seconds: its host named a time to some earlier run.
pause_recalled = object()
# The scheduler is running short of requests that it can hand out.
request_wanted = object()
# request, outcome: a spider middleware has dropped it.
request_turned_away = object()
# The crawl has been told to stop. Requests may still be in flight.
crawl_closing = object()
# entry, request, response, outcome: the spider and the pipelines are done with a response.
page_processed = object()
# entry, request, outcome: a request has been recorded.
request_settled = object()
# topic: the pages that were held for this can be read now.
wait_is_over = object()
# text: something that the user must hear of, even if the run succeeds.
warning_raised = object()
# recorder, has_our_scheduler: the run's files are open.
run_opened = object()
# What is written to the ledger now is part of the commit.
committing = object()
# The run has reached its end. What is written now is part of its summary.
run_finished = object()
# summary: the run has ended, and its files are written. Handlers may be coroutines.
run_summarised = object()
