"""The built site in headless Chromium, opened from its files. `./dev test-web` runs these."""

import gzip
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

SITE = Path(os.environ["MESHPLAN_SITE"])
CONFIG = {"model_type": "llama", "num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8,
          "intermediate_size": 1024, "vocab_size": 1000, "max_position_embeddings": 2048}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page = browser.new_page()
    faults = []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def settle(page, status="done"):
    expect(page.locator("body")).to_have_attribute("data-status", status)


def visit(page, fragment):
    page.goto(f"{(SITE / 'index.html').as_uri()}#{fragment}")
    settle(page)


def plan(command_line, *more):
    words = [os.environ["MESHPLAN_PLAN"], *shlex.split(command_line)[1:], *more]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("mode", ["pretrain", "finetune", "serve"])
def test_the_figures_and_the_script_are_those_of_the_command_line(page, mode, tmp_path):
    visit(page, f"mode={mode}")
    plan(page.text_content("#command code"), "--html", tmp_path / "native.html")
    tiles = page.locator("#report .tiles b").all_text_contents()
    script, exporting = page.text_content("#launch pre"), page.text_content("#launch code")
    assert script == plan(exporting)
    assert page.locator("#report svg").count() > 0
    page.goto((tmp_path / "native.html").as_uri())
    assert len(tiles) >= 3
    assert tiles == page.locator(".tiles b").all_text_contents()


def test_the_answer_follows_the_typing_and_the_link_holds_it(page):
    visit(page, "model=llama8b&gpus=8")
    page.fill("#field-gpus", "16")
    expect(page.locator("#title")).to_contain_text("16 ×")
    settle(page)
    page.reload()
    expect(page.locator("#title")).to_contain_text("16 ×")


def test_bad_input_is_named_beside_its_field(page):
    visit(page, "model=llama8b&gpus=8")
    page.fill("#field-seq_len", "long")
    settle(page, "failed")
    expect(page.locator("#field-seq_len-error")).to_contain_text("'long'")
    page.fill("#field-seq_len", "4k")
    settle(page)
    expect(page.locator("#field-seq_len-error")).to_be_empty()


def test_a_config_is_planned_and_its_markup_stays_text(page):
    visit(page, "model=llama8b&gpus=2")

    def choose(config):
        file = {"name": "<img src=x>.json", "mimeType": "application/json", "buffer": json.dumps(config).encode()}
        page.set_input_files("[data-key=model] input[type=file]", file)

    choose(CONFIG)
    expect(page.locator("#report")).to_contain_text("<img src=x>.json")
    choose(CONFIG | {"model_type": "<b id=injected>", "mystery": 1})
    expect(page.locator("#field-model-error")).to_contain_text("<b id=injected>")
    assert page.locator("#injected, img[src=x]").count() == 0


def test_a_phone_needs_no_scrolling_sideways(page):
    page.set_viewport_size({"width": 380, "height": 800})
    visit(page, "mode=serve")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.skipif("quick" in SITE.parts, reason="an unoptimised build is larger")
def test_the_site_is_under_two_megabytes_compressed():
    assert sum(len(gzip.compress(file.read_bytes())) for file in SITE.iterdir()) < 2e6
