"""Signing in as the owner does, by a link."""

from django.test import Client

from control.signin.links import new_link


def signed_in_client(**options):
    client = Client(**options)
    link = new_link("")
    token = client.get(link).context["csrf_token"]
    assert client.post(link, {"csrfmiddlewaretoken": str(token)}).status_code == 302
    return client
