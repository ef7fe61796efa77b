import pytest

from deroman.crawler.html_text import html_text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("bez tegov &amp; vsyo", "bez tegov & vsyo"),
        ("<p>raz</p><p>dva<br>tri</p>", "raz\ndva\ntri"),
        ("<div>\n  pri<b>vet</b>,\n  <i> mir</i> </div>", "privet, mir"),
        ("<ul><li>raz<li>dva</ul>tri", "raz\ndva\ntri"),
        ("raz<script>var a</script> dva<!-- net --> tri<style>p {}</style>", "raz dva tri"),
        ("&lt;b&gt;kak est'&lt;/b&gt;", "<b>kak est'</b>"),
        ('{"ne": "json"}', '{"ne": "json"}'),
    ],
)
def test_html_becomes_what_a_reader_sees(html, text):
    assert html_text(html) == text
