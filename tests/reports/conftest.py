import pytest
from browser import Page, chromium


@pytest.fixture(scope="session")
def driver():
    with chromium() as chrome:
        yield chrome


@pytest.fixture
def page(driver, sh):
    yield Page(driver, sh)
    driver.execute_script("localStorage.clear()")
    driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert driver.get_log("browser") == [], "the page threw, or tried to load something"
