"""Headless Firefox, kept off the network."""

import shutil

import pytest

_PREFERENCES = {
    "network.dns.disabled": True,  # No host has an address, so only 127.0.0.1 can be reached.
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
}


def start():
    webdriver = pytest.importorskip("selenium.webdriver")
    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (browser and (driver := shutil.which("geckodriver"))):
        pytest.skip("firefox or geckodriver is not on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    for flag in ("--headless", "--width=1366", "--height=850"):
        options.add_argument(flag)
    for name, value in _PREFERENCES.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))
