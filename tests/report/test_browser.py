import pytest

# For each chart, the largest extent of a mark that is painted and lies within it.
EXTENTS = """[...document.querySelectorAll("svg")].map(svg => {
    const frame = svg.getBoundingClientRect();
    const marks = [...svg.querySelectorAll(".mark:not(.guide)")].filter(mark => {
        const box = mark.getBoundingClientRect(), style = getComputedStyle(mark);
        const inside = box.top >= frame.top && box.bottom <= frame.bottom;
        return inside && (style.stroke != "none" || style.fill != "none");
    });
    const extent = mark => mark.getBBox().width + mark.getBBox().height + mark.matches(".dots");
    return Math.max(0, ...marks.map(extent));
})"""


@pytest.fixture
def show(browser, tmp_path):
    def show(page, width=1100):
        path = tmp_path / "report.html"
        path.write_text(page, encoding="utf-8")
        browser.open(path, width)
        return path

    return show


@pytest.mark.parametrize("width", [1100, 360])
def test_the_page_draws_without_errors_or_requests(each_fit, browser, show, width):
    path = show(each_fit.page, width)
    extents = browser.evaluate(EXTENTS)
    assert len(extents) == each_fit.page.count("<svg") >= 4
    assert min(extents) > 0
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.complaints == []
    assert browser.requests == [path.as_uri()]


def test_the_browser_notices_a_faulty_page(browser, show):
    show('<img src="absent.png"><svg><path class="mark" d="M0 nan"/></svg>')
    assert browser.evaluate(EXTENTS) == [0]
    assert browser.complaints
    assert browser.requests[-1].endswith("absent.png")


def test_markup_stays_text(fits, browser, show, markup):
    show(fits("binary").page)
    assert browser.evaluate("document.querySelectorAll('img, script').length") == 0
    text = browser.evaluate("document.body.innerText")
    assert all(f"{start}{markup}" in text for start in ("age", "basic", "=1+1"))


def test_the_program_is_shown_whole_and_highlighted(fits, browser, show):
    show(fits("binary").page)
    shown = browser.evaluate("document.querySelector('pre').textContent")
    assert shown == fits("binary").estimator.source_
    assert browser.evaluate("document.querySelectorAll('pre .keyword').length") > 10
