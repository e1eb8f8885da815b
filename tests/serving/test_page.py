"""The page in real headless Chromium."""

import re

from playwright.sync_api import expect

from tests.serving.browsing import enter, shows, state
from tests.serving.harness import KAYLES


def test_pick_a_game_and_see_its_period(page):
    page.goto("/")
    page.get_by_role("link", name="kayles").click()
    shows(page, 0, "1,000")
    expect(page.locator("#facts dd")).to_have_text(["1,000", "12", "71"])
    page.click("#show-period")
    shows(page, 47, 118)
    colours = page.evaluate("""() => {
        const plot = document.getElementById("plot");
        const { data } = plot.getContext("2d").getImageData(0, 0, plot.width, plot.height);
        return [...new Set(new Uint32Array(data.buffer))];
    }""")
    dots, period_stripe = 0xFFC8502B, 0xFFEFF6E5
    assert dots in colours and period_stripe in colours


def test_zoom_from_very_many_heaps_to_one(page):
    sizes = []
    page.on("response", lambda reply: sizes.append(int(reply.headers["content-length"])))
    page.goto("/?game=kayles&upto=1e8")
    shows(page, 0, "100,000,000")
    for _ in range(13):
        page.press("#plot", "+")
    expect(page.locator("#from")).to_have_value(re.compile("^(4999999.|5000000.)$"))
    expect(page.locator("#plot")).to_have_attribute("aria-busy", "false")
    assert int(state(page)["upto"]) - int(state(page)["from"]) == 7
    page.click("#plot")
    page.wait_for_url(re.compile("position="))
    heap = int(state(page)["position"])
    expect(page.locator("#verdict")).to_contain_text(f"Grundy value {KAYLES[96 + heap % 12]}")
    assert max(sizes) < 200_000
    page.press("#plot", "0")
    shows(page, 0, "1,000")


def test_drag_to_zoom_and_come_back_by_the_address(page):
    page.goto("/?game=0.161&position=5,8")
    shows(page, 0, "3,000")
    box = page.locator("#plot").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + 99)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 99)
    page.mouse.up()
    page.wait_for_url(re.compile("upto="))
    first, last = int(state(page)["from"]), int(state(page)["upto"])
    assert 1300 < first < 1600 and 2100 < last < 2400
    page.reload()
    shows(page, f"{first:,}", f"{last:,}")
    expect(page.locator("#position")).to_have_value("5,8")
    enter(page, "#upto", "9999")
    expect(page.locator("#plot-error")).to_contain_text("nimcore compute 0.161")
    page.go_back()
    expect(page.locator("#plot-error")).to_be_hidden()


def test_look_up_and_win_by_keyboard_alone(page):
    page.goto("/?game=kayles")
    expect(page.locator("#title")).to_contain_text("0.77")
    while page.evaluate("document.activeElement.id") != "position":
        page.keyboard.press("Tab")
    page.keyboard.type("3\n")
    expect(page.locator("#verdict")).to_contain_text("A win")
    expect(page.locator("#moves b")).to_have_text(["1,1"])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#verdict")).to_contain_text("Your move from 3")
    while not page.evaluate("document.activeElement.textContent").startswith("1,1"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Your move from 1")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("You win")
    page.reload()
    expect(page.locator("#history b")).to_have_text(["1,1", "1", "0"])


def test_the_table_punishes_a_slip_and_refuses_an_illegal_move(page):
    page.goto("/?game=nim&position=1,2&first=you")
    enter(page, "#move", "0,0")
    expect(page.locator("#move-error")).to_contain_text("No move leads")
    enter(page, "#move", "0 2")
    expect(page.locator("#verdict")).to_contain_text("The table wins")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#verdict")).to_contain_text("Your move from 1,2")


def test_a_grid_shows_its_cells(page):
    page.goto("/?game=nim&piles=3&from=0,0,2&upto=5,6,2")
    expect(page.locator("#plot")).to_have_attribute("aria-label", re.compile("others at 2"))
    page.click("#plot", position={"x": 60, "y": 30})
    expect(page.locator("#verdict")).to_contain_text("Position 0,6,2 has Grundy value 4")


def test_typed_markup_stays_text(page):
    markup = "<img id=made src=x>"
    page.goto(f"/?game=kayles&position=4&first=you&play={markup};3")
    expect(page.locator("#history")).to_contain_text(markup)
    for field in ("position", "game"):
        enter(page, f"#{field}", markup)
        expect(page.locator(f"#{field}-error")).to_contain_text("<img")
        expect(page.locator("#made")).to_have_count(0)


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto("/?game=kayles&position=10^200%2B1")
    expect(page.locator("#verdict")).to_contain_text(str(10**200 + 1))
    shows(page, 0, "1,000")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
