import os
import shutil

import pytest
from selenium import webdriver

from gnnbench.report import report

MARKUP = "</td></script><b>x</b>"


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless no-first-run disable-gpu disable-quic disable-sync disable-dev-shm-usage"
    for flag in f"{flags} disable-background-networking disable-component-update".split():
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    # Given the driver's path, Selenium does not look for one to download.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def test_the_page_sorts_filters_and_draws(job, root, tmp_path, browser):
    job({"model": "gcn", "optimizer.lr": 0.01}, [0.9, 0.91])
    job({"model": "gcn", "optimizer.lr": 1e-5}, [0.8, 0.81])
    job({"model": MARKUP, "optimizer.lr": 0.005}, [0.7, 0.71])
    job({"model": "sage"}, error=MARKUP)
    report([root], tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())

    def column(number):
        cells = browser.find_elements("css selector", f".ranking td:nth-child({number})")
        return [cell.text for cell in cells if cell.is_displayed()]

    assert column(2) == ["gcn", "gcn", MARKUP]
    header = browser.find_element("xpath", "//button[.='lr']")
    header.click()
    assert column(3) == ["1e-05", "0.005", "0.01"]
    header.click()
    assert column(3) == ["0.01", "0.005", "1e-05"]
    browser.find_element("tag name", "input").send_keys("gcn lr=0.0")
    assert column(1) == ["1"]

    assert MARKUP in browser.find_element("css selector", "#without-result + div").text
    assert not browser.find_elements("tag name", "b")
    assert browser.execute_script("return [...document.images].map(i => i.naturalWidth > 0)") == [True, True]
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []
