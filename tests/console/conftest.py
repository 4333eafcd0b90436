import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    """Not shared more widely: while Playwright runs, its event loop blocks `asyncio.run`."""
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if executable is None:
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def errors():
    """The page's console errors. A test takes out those that it expects."""
    return []


@pytest.fixture
def page(browser, errors):
    """A tab that fails the test on any console error, or any request to another origin."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page, requested = context.new_page(), []
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requested.append(request.url))
        yield page
        assert errors == []
        assert len({url.split("/")[2] for url in requested}) == 1
