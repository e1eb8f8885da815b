"""The server and the page answer from a stored quotient."""

import shlex

import pytest
from playwright.sync_api import expect

import nimcore
from tests.misere import oracles
from tests.serving.browsing import enter, shows


@pytest.fixture(scope="module")
def solved(served):
    return nimcore.quotient("0.15", store=served)


def test_every_route_answers_from_a_quotient(http, url, served, solved):
    def get(route, **query):
        response = http.get(f"/v1/{route}", params={"game": "0.15:misere"} | query)
        assert response.status_code == 200, response.text
        return response.json()

    naive = oracles.Naive(oracles.options_of("0.15"))
    wins = [naive.wins((heap,)) for heap in range(31)]
    assert get("values", upto=30)["values"] == get("overview", upto=30)["high"] == wins
    pairs = [[naive.wins((one, other)) for other in range(8)] for one in range(20)]
    assert get("values", upto="19,7")["values"] == get("grid", upto="19,7")["least"] == pairs
    assert get("period")["period"] == solved.outcome_period.period
    box = {"from": f"{10**30},0", "upto": f"{10**30 + 1},2"}
    sums = [[solved.wins((10**30 + one, other)) for other in range(3)] for one in range(2)]
    assert get("values", **box)["values"] == sums
    far = {"game": "0.15:misere", "piles": [[str(10**30), 5], [7, 9]]}
    batch = http.post("/v1/values", json=far).json()["values"]
    assert batch == [solved.wins((10**30, 7)), naive.wins((5, 9))]
    with nimcore.connect(url) as client:
        naive.check((9, 23), client.lookup("0.15:misere", "9,23", 999))
        huge = client.lookup("0.15:misere", "10^30,200,77")
        assert huge == nimcore.lookup("0.15:misere", "10^30,200,77", store=served)
        assert client.load("0.15:misere")[10**30] == solved.wins((10**30,))


def test_a_refusal_names_the_command_that_brings_the_answer(http, cli):
    address = "/v1/lookup?game=0.1023:misere&position=10^9,5"
    refusal = http.get(address)
    assert refusal.status_code == 404
    cli(*shlex.split(refusal.json()["error"].partition(": nimcore ")[2]))
    assert http.get(address).json()["outcome"] == nimcore.lookup("0.1023:misere", "10^9,5").outcome


def test_the_table_keeps_a_huge_position_won_on_the_page(page, solved):
    start = next(heaps for small in range(200, 220) if solved.wins(heaps := (10**30, small)))
    page.goto("/?game=0.15:misere")
    shows(page, 0, solved.upto)
    enter(page, "#position", ",".join(map(str, start)))
    expect(page.locator("#verdict strong")).to_have_text("A win for the player to move")
    page.get_by_role("button", name="Let the table start").click()
    history = page.locator("#history li b")
    for turns in (1, 3, 5):
        expect(history).to_have_count(turns)
        expect(page.locator("#verdict")).to_contain_text("The table will win")
        assert not solved.wins(tuple(map(int, history.last.inner_text().split(","))))
        page.locator("#moves button").last.press("Enter")
