import pytest

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("path", "status"), [("todos", 200), ("todos/9", 404), ("no\nway", 404)])
def test_the_api_answers_in_json_whatever_is_asked_for_and_behind_the_front_door(api, path, status):
    headers = api.headers("operator", Accept="text/html")
    response = api.client.get(f"/api/{path}", headers=headers)
    assert (response.status_code, response["Content-Type"]) == (status, "application/json")
    assert response["X-Content-Type-Options"] == "nosniff"
    assert "frame-ancestors 'none'" in response["Content-Security-Policy"]
    elsewhere = api.client.get(f"/api/{path}", headers={**headers, "Host": "elsewhere.example"})
    assert elsewhere.status_code == 400
