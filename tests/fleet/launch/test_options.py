from unicodedata import normalize

from fleet.launch.options import lies_in


def test_a_chat_is_found_in_a_checkout_whose_name_the_disk_keeps_decomposed():
    checkout = normalize("NFD", "/Users/dad/가게")
    assert lies_in(normalize("NFC", f"{checkout}/src"), checkout)
    assert not lies_in("/Users/dad/가겟", checkout)
