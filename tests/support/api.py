"""The API through Django's test client, with a token for every role."""

import uuid

from django.test import Client

from control.api.tokens import adopt
from control.models import Token


def pippa(message_id=None, **more):
    source = {"surface": "pippa", "conversation_id": "c-17", "actor": "pippa-claude"}
    return {**source, "message_id": message_id or uuid.uuid4().hex, **more}


class Api:
    def __init__(self):
        self.client = Client()
        for role in Token.Role.values:
            adopt(role, role, f"secret-of-{role}")

    def headers(self, role, **more):
        return {**({"Authorization": f"Bearer secret-of-{role}"} if role else {}), **more}

    def post(self, path, body, role, **headers):
        headers = self.headers(role, **headers)
        return self.client.post(path, body, content_type="application/json", headers=headers)

    def control(self, action, params=None, source=None, role="control"):
        body = {"action": action, "params": params or {}, "source": source or pippa()}
        return self.post("/api/control", body, role)

    def command(self, name, /, role="operator", key=None, **params):
        headers = {"Idempotency-Key": key or uuid.uuid4().hex}
        return self.post(f"/api/commands/{name}", params, role, **headers)

    def get(self, path, role="operator", **query):
        return self.client.get(f"/api/{path}", query, headers=self.headers(role))
