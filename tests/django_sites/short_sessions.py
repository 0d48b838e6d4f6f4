"""Django with its admin, and a search that it keeps in short sessions."""

from pathlib import Path

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import path

from tests.django_sites import project

project.set_up(
    MIDDLEWARE=[f"{__name__}.noting_secrets", *project.MIDDLEWARE],
    SESSION_ENGINE="django.contrib.sessions.backends.cache",
    SESSION_COOKIE_AGE=3,
    CSRF_USE_SESSIONS=True,
)

# These read the settings on import.
from django.contrib import admin  # noqa: E402
from django.contrib.auth.admin import UserAdmin  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402

PAGE = Template("""<title>Register</title>
<form method=post action=/newsletter>{% csrf_token %}<input type=email name=email>
  <button>Subscribe</button></form>
<form method=post action=/search>{% csrf_token %}<input name=name>
  <select name=town><option>Köln<option>Graz</select><button>Search</button></form>
{% if page %}<table><tr><th>Login<th>Town<th>Mail</tr>{% for user in page %}
  <tr><td>{{ user.username }}<td>{{ user.last_name }}<td>{{ user.email }}</tr>{% endfor %}</table>
{% if page.has_next %}<form method=post action=/search>{% csrf_token %}
  <button name=page value={{ page.next_page_number }}>Next</button></form>{% endif %}{% endif %}""")


def noting_secrets(respond):
    def middleware(request):
        response = respond(request)
        secrets = [request.POST.get("csrfmiddlewaretoken"), request.COOKIES.get("sessionid")]
        with Path(project.folder, "hits").open("a") as file:
            print(request.method, request.path, *filter(None, secrets), file=file)
        return response

    return middleware


def search(request):
    if "town" in request.POST:
        request.session["town"] = request.POST["town"]
    page = None
    if request.POST and (town := request.session.get("town")):
        users = User.objects.filter(last_name=town).order_by("id")
        page = Paginator(users, 6).get_page(request.POST.get("page"))
    return HttpResponse(PAGE.render(RequestContext(request, {"page": page})))


UserAdmin.list_per_page = 10
urlpatterns = [path("admin/", admin.site.urls), path("search", search)]
User.objects.bulk_create(
    User(username=f"user{n}", last_name=("Köln", "Graz")[n % 2], email=f"u{n}@example.com")
    for n in range(136)
)
User.objects.create_superuser("annette.42", "annette@example.com", "correct hörse&9")
project.serve()
