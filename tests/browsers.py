"""Chromium and Firefox behind the same few actions, so that one test runs in both.

Playwright cannot drive Debian's Firefox, which lacks a command that it sends. Mozilla's own Marionette can.
"""

import time

from marionette_driver.keys import Keys

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Firefox would otherwise start a process for nearly every page.
FEW_PROCESSES = {"fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False}


class Tab:
    def texts(self, selector):
        """The text of each element that is displayed, with its white space collapsed."""
        shown = f"[...document.querySelectorAll({selector!r})].filter((one) => one.checkVisibility())"
        return [" ".join(text.split()) for text in self.evaluate(f"{shown}.map((one) => one.innerText)")]

    def on_screen(self, selector):
        """Whether an element starts within the window. A scroll may take a moment."""
        element = f"document.querySelector({selector!r})"
        top = f"{element}.getBoundingClientRect().top"
        return self.eventually(f"{element}?.checkVisibility() && {top} >= 0 && {top} < innerHeight")

    def eventually(self, expression):
        for _ in range(100):
            if self.evaluate(expression):
                return True
            time.sleep(0.05)
        return False


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page
        self.evaluate, self.click, self.back, self.reload = page.evaluate, page.click, page.go_back, page.reload
        self.type = page.keyboard.type

    def open(self, address, width):
        self.page.goto("about:blank")
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto(address)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)


class FirefoxTab(Tab):
    KEYS = {"Tab": Keys.TAB, "Enter": Keys.ENTER, "ArrowDown": Keys.DOWN, "ArrowRight": Keys.RIGHT}

    def __init__(self, marionette):
        self.marionette = marionette
        self.back, self.reload = marionette.go_back, marionette.refresh

    def open(self, address, width):
        self.marionette.navigate("about:blank")
        # Its window is at least 500 pixels wide, which still gets the layout for phones.
        self.marionette.set_window_rect(width=max(width, 500), height=890)
        self.marionette.navigate(address)

    def evaluate(self, expression):
        return self.marionette.execute_script(f"return {expression}")

    def click(self, selector):
        self.marionette.find_element("css selector", selector).click()

    def type(self, text):
        self.marionette.actions.sequence("key", "keyboard").send_keys(text).perform()

    def press(self, *keys):
        for key in keys:
            self.type(self.KEYS[key])
