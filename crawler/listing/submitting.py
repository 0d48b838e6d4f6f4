"""`submit`: from the page with the form to the first page of its results."""

from crawler.common.calls import Unfit
from crawler.extraction import ExtractionError
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.tasks import Kind, Task


def submitted(job: Job, task: Task, fetched: Fetched) -> Task:
    """Raises ExtractionError."""
    from crawler.forms.filling import submit  # Slow to load.

    if fetched.page is None:
        raise ExtractionError("The page is not text, so it has no form.")
    try:
        values = job.template.knowing(task.columns).fill_fields(task.columns)
    except Unfit as error:
        raise ExtractionError(f"{error}.") from None
    call = submit(fetched.page, job.submit, values)
    call = call._replace(headers={**call.headers, **task.call.headers})
    return task.but(call=call, kind=Kind.LIST, is_submitted=True, tries=0)
