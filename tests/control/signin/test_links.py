from tests.support.signin import signed_in_client


def test_a_link_signs_in(db):
    assert signed_in_client().get("/signin/").status_code == 302
