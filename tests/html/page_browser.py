"""Headless Chromium and Firefox, for pages in local files. Neither can look up a host's name."""

import os
import shutil
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.firefox.service import Service as FirefoxService

HEIGHT = 900


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise FileNotFoundError(f"{name} is not on PATH")
    return path


class Chromium(webdriver.Chrome):
    FLAGS = [
        "--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage",
        "--no-first-run", "--disable-background-networking", "--disable-component-update",
        "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--window-size=1440,{HEIGHT}", "--lang=en-US",
    ]

    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        # Chromium does not start as root with its sandbox on.
        for flag in self.FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        super().__init__(service=ChromiumService(program("chromedriver")), options=options)

    def resize(self, width: int) -> None:
        metrics = {"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer(self, theme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def download_to(self, folder: Path) -> None:
        downloads = {"behavior": "allow", "downloadPath": str(folder)}
        self.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)

    def take_errors(self) -> list[str]:
        return [entry["message"] for entry in self.get_log("browser")]


class Firefox(webdriver.Firefox):
    PREFERENCES = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
        # Spare processes and the cache of past pages cost more than they save here.
        "dom.ipc.processPrelaunch.enabled": False,
        "browser.sessionhistory.max_total_viewers": 0,
        "layout.frame_rate": 20,
        "intl.accept_languages": "en-US",
    }
    ERRORS = """
        const messages = Services.console.getMessageArray();
        Services.console.reset();
        return messages.filter((entry) => entry instanceof Ci.nsIScriptError && !entry.flags)
            .filter((entry) => entry.sourceName.startsWith("file:"))
            .map((entry) => entry.message);
    """

    def __init__(self, geckodriver: Path) -> None:
        options = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr")
        options.add_argument("--headless")
        for name, value in self.PREFERENCES.items():
            options.set_preference(name, value)
        service = FirefoxService(str(geckodriver), log_path=os.devnull,
                                 service_args=["--allow-system-access"])
        super().__init__(service=service, options=options)
        self.set_window_size(1500, HEIGHT + 100)

    def in_window(self, script: str, *arguments: Any) -> Any:
        """Runs the script in the browser's own window, for what WebDriver has no command for."""
        with self.context(self.CONTEXT_CHROME):
            return self.execute_script(script, *arguments)

    def resize(self, width: int) -> None:
        """The window itself cannot be as narrow as a phone."""
        self.in_window("gBrowser.selectedBrowser.style.maxWidth = arguments[0]", f"{width}px")

    def prefer(self, theme: str) -> None:
        self.in_window("Services.prefs.setIntPref(...arguments)",
                       "layout.css.prefers-color-scheme.content-override", int(theme == "light"))

    def download_to(self, folder: Path) -> None:
        self.in_window("Services.prefs.setStringPref(...arguments)",
                       "browser.download.dir", str(folder))

    def take_errors(self) -> list[str]:
        return list(self.in_window(self.ERRORS))
