"""Django: a search form with a Next button, and the admin."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import path

from tests.django_sites import project

project.set_up()

# These read the settings on import.
from django.contrib import admin  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402

PAGE = """<form method="post" action="/newsletter">{% csrf_token %}<input type="email" name="email">
<button>Subscribe</button></form>
<form method="post">{% csrf_token %}{{ form }}<button>Search</button>
<ul>{% for user in found %}<li class="user">{{ user.username }}</li>{% endfor %}</ul>
{% if found.has_next %}<button name="page" value="{{ found.next_page_number }}">Next</button>
{% endif %}</form>"""


class Search(forms.Form):
    name = forms.CharField(required=False)
    town = forms.ChoiceField(choices=[("k", "Köln"), ("u", "Ulm")])


def search(request):
    form, found = Search(request.POST or None), None
    if form.is_valid():
        given = form.cleaned_data
        users = User.objects.filter(username__contains=given["name"], last_name=given["town"])
        found = Paginator(users.order_by("id"), 20).get_page(request.POST.get("page"))
    context = RequestContext(request, {"form": form, "found": found or ()})
    return HttpResponse(Template(PAGE).render(context))


urlpatterns = [path("search", search), path("admin/", admin.site.urls)]
User.objects.bulk_create(User(username=f"üser{n}", last_name="ku"[n % 2]) for n in range(274))
User.objects.create_superuser("ann", password="a pass&word")
project.serve()
