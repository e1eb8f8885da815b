"""The server and the pipe against their targets. Client and server share the machine.

python -m benchmarks.serving [lookups] [neighbours] [batches] [large] [pipe] [load]
"""

import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager
from functools import reduce
from http.client import HTTPConnection
from operator import xor
from statistics import median
from time import perf_counter
from urllib.parse import urlsplit

import numpy as np
import psutil

import nimcore

NIMCORE = [sys.executable, "-m", "nimcore"]
OPEN_GAME, OPEN_HEAPS = "0.161", 100_000
# A game, the bound on its heaps, the heaps in a position, and for the pipe how many positions.
LOOKUPS = [("kayles", 100, 3), (OPEN_GAME, OPEN_HEAPS, 1)]
PIPES = [
    ("kayles", 100, 3, 100_000),
    ("kayles", 1000, 1, 100_000),
    ("nim", 10**6, 3, 60_000),
    ("kayles", 10**6, 1, 60_000),
    (OPEN_GAME, OPEN_HEAPS, 1, 60_000),
]
missed = []


def report(what, figure, target=None, is_met=True):
    verdict = f"(target {target}){'' if is_met else '  MISSED'}" if target else ""
    print(f"{what:<64}{figure:>12}  {verdict}", flush=True)
    if not is_met:
        missed.append(what)


def at_least(what, figure, target):
    report(what, f"{figure:,.0f}", f"{target:,}", figure >= target)


@contextmanager
def serving(store, *options):
    command = [*NIMCORE, "serve", "--port", "0", "--store", store, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            get(url, "/healthz")
            yield url, psutil.Process(server.pid)
        finally:
            server.terminate()
            sys.stderr.write(server.stderr.read().replace("Interrupted.\n", ""))


def get(url, target):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", target)
    response = connection.getresponse()
    content = response.read()
    connection.close()
    return response.status, content


def positions(count, largest, heaps):
    """Random positions. The report's "3 x 100" means three heaps below 100."""
    return np.random.default_rng(1).integers(1, largest, (count, heaps)).tolist()


def check(table, asked, values):
    assert np.array_equal(np.bitwise_xor.reduce(table[np.array(asked)], axis=1), values)


async def asker(url):
    """A plain client on one connection: a function from a target to its status and JSON."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)

    async def ask(target, body=""):
        head = f"{'POST' if body else 'GET'} /v1/{target} HTTP/1.1\r\nHost: {address.netloc}\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        return int(head.split()[1]), json.loads(content)

    return ask


async def look_up_together(url, game, asked, connections):
    async def look_up(share):
        ask, texts = await asker(url), (",".join(map(str, position)) for position in share)
        return [(await ask(f"lookup?game={game}&position={text}"))[1]["grundy"] for text in texts]

    shares = np.array_split(np.array(asked), connections)
    return np.concatenate(await asyncio.gather(*(look_up(share.tolist()) for share in shares)))


def lookup_rate(store, game, largest, heaps, connections=None):
    """Lookups a second by so many plain clients, or else by `nimcore.connect`."""
    asked = positions(3000, largest, heaps)
    with serving(store) as (url, _), nimcore.connect(url) as client:
        asyncio.run(look_up_together(url, game, asked[:800], 16))  # to warm up
        began = perf_counter()
        if connections:
            values = asyncio.run(look_up_together(url, game, asked, connections))
        else:
            values = [client.lookup(game, position).grundy for position in asked]
        rate = len(asked) / (perf_counter() - began)
    check(nimcore.load(game, store=store), asked, values)
    return rate


def lookups(store):
    for connections, how in ((None, "connect()"), (16, "16 clients")):
        for game, largest, heaps in LOOKUPS:
            rate = lookup_rate(store, game, largest, heaps, connections)
            at_least(f"lookups a second, {game}, {heaps} x {largest:,}, {how}", rate, 1500)


def neighbours(store):
    """Quick lookups, while other clients keep asking for searches that end at the limit."""
    done, slow = threading.Event(), []

    def search(heap):
        while not done.is_set():
            began = perf_counter()
            get(url, f"/v1/lookup?game=0.137:misere&position={heap},90")
            slow.append(perf_counter() - began)

    with serving(store) as (url, _), nimcore.connect(url) as client:
        searchers = [threading.Thread(target=search, args=(heap,)) for heap in range(80, 84)]
        for searcher in searchers:
            searcher.start()
        quick, deadline = [], perf_counter() + 3
        while (began := perf_counter()) < deadline:
            client.lookup("kayles", "5,8,11")
            quick.append(perf_counter() - began)
        done.set()
        for searcher in searchers:
            searcher.join()
    what = f"ms for a lookup beside 4 slow ones ({median(slow):.1f} s each): median, worst"
    report(what, f"{1000 * median(quick):.1f}, {1000 * max(quick):.0f}")


def batch_rate(store):
    heaps = np.random.default_rng(1).integers(0, 10**9, 4_000_000)
    with serving(store) as (url, _), nimcore.connect(url) as client:
        table, began = client.load("kayles"), perf_counter()
        values = table[heaps]
        rate = len(heaps) / (perf_counter() - began)
    assert np.array_equal(values, nimcore.load("kayles", store=store)[heaps])
    return rate


def batches(store):
    at_least("heaps a second by batches", batch_rate(store), 1_000_000)


def large(store):
    command = [*NIMCORE, "compute", "0.137", "--upto", "2^30", "--store", store]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    starts = []
    for _ in range(3):
        began = perf_counter()
        with serving(store) as (url, _):
            assert get(url, "/v1/lookup?game=0.137&position=1e9")[0] == 200
            starts.append(perf_counter() - began)
    ready = median(starts)
    report("seconds to a first lookup in a 1 GiB table", f"{ready:.2f}", "1", ready < 1)
    with serving(store) as (url, server), nimcore.connect(url) as client:
        client.load("0.137")[np.random.default_rng(1).integers(0, 2**30, 2_000_000)]
        assert get(url, "/v1/overview?game=0.137&upto=2^30")[0] == 200
        memory = server.memory_info()
        # The table's pages belong to the system's file cache, which drops them at need.
        own = (memory.rss - memory.shared) / 1e6
        report(
            "MB of its own after 2,000,000 heaps and an overview", f"{own:.0f}", "150", own < 150
        )


def pipe_rate(store, game, largest, heaps, count):
    asked = positions(count, largest, heaps)
    lines = "".join(",".join(map(str, position)) + "\n" for position in asked).encode()
    began = perf_counter()
    command = [*NIMCORE, "lookup", game, "-", "--moves", "20", "--store", store]
    printed = subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True).stdout
    rate = len(asked) / (perf_counter() - began)
    table = np.arange(largest) if game == "nim" else nimcore.load(game, store=store)
    check(table, asked, [json.loads(line)["grundy"] for line in printed.splitlines()])
    return rate


def pipe(store):
    for game, largest, heaps, count in PIPES:
        what = f"positions a second by stdin, {game}, {heaps} x {largest:,}, --moves 20"
        at_least(what, pipe_rate(store, game, largest, heaps, count), 20_000)


async def hammer(url, seed, deadline, statuses, claims, lengths):
    """Ask about heaps on both sides of the table's end. `claims` gets (heaps, their XOR)."""
    chance, send = random.Random(seed), await asker(url)

    async def ask(*request):
        status, record = await send(*request)
        statuses[status] += 1
        return record if status == 200 else {}

    while perf_counter() < deadline:
        lengths.add(end := (await ask(f"table?game={OPEN_GAME}"))["upto"])
        heap = chance.randrange(end * 11 // 10)
        if found := await ask(f"lookup?game={OPEN_GAME}&position={heap},{end}&moves=2"):
            claims.append(((heap, end), found["grundy"]))
            claims += [(tuple(map(int, move["to"].split(","))), 0) for move in found["moves"]]
        found = await ask(f"values?game={OPEN_GAME}&from={heap}&upto={heap + 20}")
        claims += [((heap + step,), value) for step, value in enumerate(found.get("values", []))]
        heaps = [chance.randrange(end + 1) for _ in range(20)]
        found = await ask("values", json.dumps({"game": OPEN_GAME, "heaps": heaps}))
        claims += [((heap,), value) for heap, value in zip(heaps, found["values"], strict=True)]


def load(store):
    statuses, claims, lengths, done = Counter(), [], set(), threading.Event()

    def extend():
        command = [*NIMCORE, "compute", OPEN_GAME, "--upto", "1e9", "--time", "1s"]
        while not done.is_set():
            subprocess.run([*command, "--threads", "1", "--store", store], capture_output=True)

    async def crowd(url):
        deadline = perf_counter() + 30
        clients = (hammer(url, seed, deadline, statuses, claims, lengths) for seed in range(64))
        await asyncio.gather(*clients)

    with serving(store) as (url, _):
        (writer := threading.Thread(target=extend)).start()
        try:
            asyncio.run(crowd(url))
        finally:
            done.set()
            writer.join()
    truth = nimcore.tabulate(OPEN_GAME, nimcore.load(OPEN_GAME, store=store).upto).tolist()
    wrong = sum(reduce(xor, (truth[heap] for heap in heaps)) != value for heaps, value in claims)
    failures = sum(count for status, count in statuses.items() if status >= 500)
    report(f"64 clients for 30 s: replies, by status {dict(statuses)}", f"{statuses.total():,}")
    at_least(f"  versions of the table seen, the last to heap {max(lengths):,}", len(lengths), 2)
    report("  5xx", failures, "0", not failures)
    report(
        f"  wrong values, of {len(claims):,} checked against a fresh table", wrong, "0", not wrong
    )


def fill(store):
    nimcore.compute("kayles", 10**6, store=store)
    nimcore.compute(OPEN_GAME, OPEN_HEAPS, store=store)


def main():
    parts = {part.__name__: part for part in (lookups, neighbours, batches, large, pipe, load)}
    with tempfile.TemporaryDirectory() as store:
        fill(store)
        for name in sys.argv[1:] or parts:
            parts[name](store)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
