import csv
import io
import re
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

MARKUP = ["<img src=x onerror=alert(1)>", "<b>bold</b> &amp;"]
COLUMN = "<script>alert(2)</script>"


def csv_file(name, header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return {"name": name, "mimeType": "text/csv", "buffer": text.getvalue().encode()}


def clusters(name, labels=("a", "b"), header=("x", "z", "label")):
    """Two far-apart clusters with 16 labels, of which the first is wrong."""
    X = np.random.default_rng(0).normal(size=(80, 2)) + 10 * (np.arange(80) % 2)[:, None]
    given = [labels[1], *(labels[i % 2] for i in range(1, 16)), *[""] * 64]
    return csv_file(name, header, [[*x, y] for x, y in zip(X.round(2), given, strict=True)])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def upload(page, service, file):
    page.goto(f"{service.url}/#/new")
    page.get_by_label("Labeled rows", exact=True).set_input_files(file)


def open_tab(page, name):
    page.get_by_role("navigation", name="Model").get_by_role("link", name=name).click()


def downloaded_rows(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))


def test_upload_fit_label_refit_and_predict_with_markup_as_text(page, service):
    def shows_as_text(*texts):
        for text in texts:
            expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("main").locator("img, script, b, i")).to_have_count(0)

    upload(page, service, clusters("markup.csv", MARKUP, (COLUMN, "__proto__", "label")))
    shows_as_text(COLUMN, *MARKUP)
    button(page, "Fit").click()
    expect(page.get_by_role("img", name="Map of 16 labeled and 64 unlabeled")).to_be_visible()
    expect(page.get_by_role("region", name="Confusion matrix")).to_be_visible()
    shows_as_text("95% interval", "Labels only", *MARKUP)

    open_tab(page, "Suspects")
    page.get_by_label("Label of row 0").select_option(f"Change to {MARKUP[0]}")
    shows_as_text(COLUMN, *MARKUP)

    open_tab(page, "Label")
    expect(page.get_by_role("heading", name="Row 1 of 12")).to_be_focused()
    for key in ["Enter", "ArrowRight", "1", "Backspace", "Enter", "/"]:
        page.keyboard.press(key)
    page.keyboard.type("<i>new</i>\n")
    shows_as_text("4 new labels", "<i>new</i>", COLUMN)
    page.reload()
    shows_as_text("4 new labels")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("img", name=re.compile("v1: .*v2: .* 19 labels"))).to_be_visible()
    expect(button(page, "Refit")).to_be_hidden()
    model = service.http.get("/models/markup@2").json()
    assert set(model["classes"]) == {*MARKUP, "<i>new</i>"}
    points = service.http.get("/models/markup@2/map").json()["items"]
    assert [point["label"] for point in points if point["id"] == "0"] == [MARKUP[0]]

    open_tab(page, "Predict")
    for value, label in [("0", MARKUP[0]), ("10", MARKUP[1])]:
        page.get_by_label(COLUMN).fill(value)
        page.get_by_label("__proto__").fill(value)
        button(page, "Predict").click()
        expect(page.locator(".score")).to_have_text(label)
    new = csv_file("new.csv", [COLUMN, "__proto__"], [[10, 10], [0, 0]])
    page.get_by_label("Rows to predict", exact=True).set_input_files(new)
    assert [row["prediction"] for row in downloaded_rows(page, "Download CSV")] == MARKUP[::-1]
    shows_as_text(*MARKUP)
    assert len(downloaded_rows(page, "Download predictions")) == 61

    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(page.get_by_role("row", name="markup v1")).to_be_visible()
    expect(page.get_by_role("row", name="markup v2")).to_have_count(0)


def test_the_example_is_labeled_as_pictures_and_fits_a_phone(page, service):
    def fits_the_screen():
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{service.url}/#/new")
    button(page, "Try the example").click()
    expect(page.get_by_role("region", name="Columns")).to_be_visible()
    fits_the_screen()
    button(page, "Fit").click()
    expect(page.get_by_role("img", name="Map of 20 labeled")).to_be_visible()
    fits_the_screen()

    open_tab(page, "Label")
    picture = page.locator(".stage").get_by_role("img")
    red = picture.evaluate("c => [...c.getContext('2d').getImageData(0, 0, 20, 20).data]")[::4]
    row = service.http.get("/models/doodles/suggestions?n=12").json()["items"][0]
    np.testing.assert_allclose(red, np.array(list(row["values"].values())) * 255 / 9, atol=1)
    fits_the_screen()

    open_tab(page, "Predict")
    button(page, "Clear and draw your own").click()
    pad = page.locator(".pad")
    side = pad.bounding_box()["width"]
    with page.expect_request(lambda sent: "predict" in sent.url):
        pad.click(position={"x": side * 0.275, "y": side * 0.525})
    ink = pad.evaluate("c => [...c.getContext('2d').getImageData(0, 0, 20, 20).data]")[::4]
    assert np.argmax(ink) == 10 * 20 + 5
    expect(page.locator(".bars li")).to_have_count(5)
    fits_the_screen()


def test_correcting_the_reading_and_labeling_numbers(page, service, errors):
    rows = [[f"r{i}", i % 3, i / 10, i * 1.5 if i % 3 == 0 else ""] for i in range(90)]
    upload(page, service, csv_file("prices.csv", ["key", "zone", "size", "price"], rows))
    expect(page.get_by_role("alert")).to_contain_text("Which column holds the labels?")
    expect(button(page, "Fit")).to_be_disabled()
    assert "422" in errors.pop()
    button(page, "price").click()
    page.get_by_label("Read key as").select_option("Row id")
    page.get_by_label("Read zone as").select_option("Category")
    button(page, "Fit").click()
    expect(page.get_by_role("img", name="Residuals of 30 held-out rows")).to_be_visible()
    model = service.http.get("/models/prices").json()
    assert (model["id_column"], model["columns"][0]["type"]) == ("key", "category")

    open_tab(page, "Label")
    expect(page.get_by_label("Value", exact=True)).to_be_focused()
    page.keyboard.type("-12.5\n7\n")
    button(page, "Refit").click()
    expect(page.get_by_text("32 labeled and 58 unlabeled rows")).to_be_visible()
    actual = service.http.get("/models/prices/residuals").json()["actual"]
    assert {-12.5, 7} <= set(actual)


def test_asks_for_a_key_and_cancels_a_fit(page, start_service, errors):
    service = start_service(worker=False, api_keys="sesame")
    page.goto(service.url)
    for key, hint in [("wrong", "until you close"), ("sesame", "not accepted")]:
        expect(page.get_by_role("dialog")).to_contain_text(hint)
        page.get_by_role("dialog").get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
    page.get_by_label("Labeled rows", exact=True).set_input_files(clusters("queued.csv"))
    assert ["401" in errors.pop() for _ in range(2)] == [True, True]
    button(page, "Fit").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="queued").click()
    button(page, "Cancel").click()
    expect(page.get_by_text("The fit was cancelled.")).to_be_visible()
    jobs = service.http.get("/jobs", headers={"Authorization": "Bearer sesame"}).json()["items"]
    assert [job["status"] for job in jobs] == ["cancelled"]
