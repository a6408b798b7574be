import re
from collections import Counter

from tests.support.server import CHECKOUT


def test_no_two_stylesheets_of_one_page_define_the_same_class():
    sheets = [
        *CHECKOUT.glob("control/workspace/**/*.css"),
        *CHECKOUT.glob("control/admin/**/*.css"),
    ]
    defined = Counter(
        name
        for sheet in sheets
        for name in set(re.findall(r"^\.[\w-]+ {", sheet.read_text(), re.M))
    )
    assert defined
    assert [name for name, count in defined.items() if count > 1] == []
