"""Drives the HTML report in a browser."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1400,900"""


class Page:
    def __init__(self, driver, sh):
        self.driver = driver
        self.sh = sh

    def open(self, *arguments, at=""):
        self.sh.run("opscope", "convert", "-o", "report.html", *arguments)
        self.driver.get("about:blank")
        self.driver.get((self.sh.folder / "report.html").as_uri() + at)

    def settle(self):
        """Lets the event of a changed address run."""
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def click(self, selector, text=""):
        index = next(i for i, found in enumerate(self.texts(selector)) if text in found)
        self.all(selector)[index].click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    def table(self, name):
        labels = self.texts(f"#{name} th")
        cells = self.texts(f"#{name} td")
        starts = range(0, len(cells), len(labels))
        return [dict(zip(labels, cells[start:])) for start in starts]

    def js(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def box(self, selector):
        return self.js("document.querySelector(arguments[0]).getBoundingClientRect()", selector)

    def resize(self, width, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def figures(self):
        return dict(zip(self.texts(".figures dt"), self.texts(".figures dd")))


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    service = webdriver.firefox.service.Service(shutil.which("geckodriver"), log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


def frame(name):
    return f'.frame[aria-label="{name}"]'
