"""The test server's API key, and typing it into a page."""

from playwright.sync_api import expect

KEY = "s3-cret"


def type_key(page, key=KEY):
    expect(page.get_by_label("This server needs a key")).to_be_focused()
    page.keyboard.insert_text(key)
    page.keyboard.press("Enter")
