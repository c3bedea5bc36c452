"""A hand on the Areas page. It finds the image in a screenshot, and asks the page nothing."""

import io

import numpy as np
from PIL import Image

from gazelab.stimuli.scenes import read_scenes, write_scenes
from tests.studies import make_study

OLIVE, BLUE = (128, 128, 0), (0, 0, 255)


def bare_study(folder, size=(200, 300), edit=None):
    """Olive scenes with a blue box and no areas. Gives the study, and where each box is."""
    study = make_study(folder, size=size, edit=edit)
    scenes = {name: each.without_tags(["vehicles"]) for name, each in study.scenes.items()}
    write_scenes(study.stimuli_folder, scenes)
    return study, {name: s.areas["vehicle 1"].rectangle for name, s in study.scenes.items()}


def saved_areas(study, scene="s01"):
    return read_scenes(study.stimuli_folder)[scene].all_areas


class Hand:
    """Positions are whole pixels of the window."""

    def __init__(self, tab):
        self.tab = tab
        tab.shows("#scale-key", "Margin")

    def edges_of(self, colour):
        """The top-left and bottom-right corners of what has this colour on the stage."""
        stage = self.tab.find("#stage").rect
        left, top = round(stage["x"]), round(stage["y"])

        def found():
            shot = Image.open(io.BytesIO(self.tab.browser.get_screenshot_as_png())).convert("RGB")
            pixels = np.asarray(shot, int)[top:, left:][
                : int(stage["height"]), : int(stage["width"])
            ]
            y, x = np.nonzero(np.abs(pixels - colour).max(axis=2) < 60)
            return len(x) > 99 and [(x.min(), y.min()), (x.max() + 1, y.max() + 1)]

        return np.add(self.tab.until(found), (left, top))

    def _actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.tab.browser, duration=0)

    def drag(self, *points):
        actions = self._actions()
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(*points[0]).pointer_down()
        for point in points[1:]:
            pointer.move_to_location(*point)
        pointer.pointer_up()
        actions.perform()

    def click(self, *points):
        for point in points:
            self.drag(point)

    def shift_click(self, point):
        from selenium.webdriver import Keys

        self._actions().key_down(Keys.SHIFT).perform()
        self.drag(point)
        self._actions().key_up(Keys.SHIFT).perform()

    def double_click(self, point):
        actions = self._actions()
        actions.w3c_actions.pointer_action.move_to_location(*point).double_click()
        actions.perform()

    def scroll(self, point, far):
        actions = self._actions()
        actions.w3c_actions.wheel_action.scroll(*map(int, point), delta_y=far)
        actions.perform()

    def chord(self, held, *keys):
        self._actions().key_down(held).send_keys(*keys).key_up(held).perform()

    def save(self):
        from selenium.webdriver import Keys

        self.chord(Keys.CONTROL, "s")
        self.tab.shows("#save-state", "All saved")

    def rescue_into(self, folder):
        """Try to save with the server out of reach, and download the table that is offered."""
        tab, browser, table = self.tab, self.tab.browser, folder / "areas.csv"
        downloads = {"behavior": "allow", "downloadPath": str(folder)}
        browser.execute_cdp_cmd("Page.setDownloadBehavior", downloads)
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        try:
            tab.find("#save").click()
            tab.find("#alerts button").click()
            tab.until(lambda: table.exists() and table.stat().st_size)
        finally:
            browser.delete_network_conditions()
        return table
