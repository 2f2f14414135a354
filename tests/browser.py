"""Headless Chromium, for the tests of the report and for its picture in the manual."""

import os
import shutil

from selenium import webdriver

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
_FLAGS = (
    "headless",
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    "hide-scrollbars",
)


def chromium():
    """Both programs are named, so that Selenium downloads neither."""
    assert CHROMIUM and DRIVER, "chromium and chromedriver must be on the PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    for flag in (
        *_FLAGS,
        *(["no-sandbox"] if os.geteuid() == 0 else []),
    ):  # it will not start as root otherwise
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))


def set_screen(browser, width=1280, height=900, scheme="light"):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
