import pytest

from control.workspace.markdown import rendered

LINK = '<a href="https://example.com/{}" target="_blank" rel="noopener noreferrer">{}</a>'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**배송비**도\n`a<b`", "<strong>배송비</strong>도<br>\n<code>a&lt;b</code>"),
        ("<script>x</script>", "&lt;script&gt;x&lt;/script&gt;"),
        ("[x](javascript:alert(1))", "[x](javascript:alert(1))"),
        ("![<b>](https://example.com/a.png)", LINK.format("a.png", "Image: &lt;b&gt;")),
        ("https://example.com/7", LINK.format(7, "https://example.com/7")),
        ("README.md and setup.py", "README.md and setup.py"),
    ],
)
def test_a_paragraph(text, html):
    assert rendered(text) == f"<p>{html}</p>\n"


def test_headings_stand_below_the_pages_own():
    assert rendered("# One\n###### Six") == "<h3>One</h3>\n<h6>Six</h6>\n"


def test_nothing_carries_a_style_or_embeds_data():
    html = rendered("| a |\n|--:|\n| ![x](data:image/png;base64,AAAA) |")
    assert "<td>" in html
    assert "style" not in html
    assert "data:" not in html
