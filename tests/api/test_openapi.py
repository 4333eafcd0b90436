import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.api.support import WAIT, fit, fruit_rows, model_of, ok, unlabeled_fruit

# Generated clients name their methods after these, so a change here breaks callers.
OPERATION_IDS = """
    fit inspect list_algorithms predict list_jobs get_job cancel_job list_models get_model
    delete_model set_alias delete_alias evaluate_model export_model import_model predict_unlabeled
    get_suggestions get_suspects get_map get_residuals get_health get_ready get_metrics
    v2_server_metadata v2_server_live v2_server_ready v2_model_metadata v2_version_metadata
    v2_model_ready v2_version_ready v2_model_infer v2_version_infer
"""
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
# Made-up names would end nearly every call at a 404.
SCHEMATHESIS_CONFIG = """
[[operations]]
include-path-regex = "[{]model[}]"
exclude-method = "DELETE"
parameters = { "path.model" = "fruit", "path.version" = "1" }
"""


@pytest.fixture(scope="module")
def operations(http):
    paths = ok(http.get("/openapi.json"))["paths"]
    return [(method, path, spec) for path in paths for method, spec in paths[path].items()]


def test_every_call_has_its_id_and_every_answer_a_schema(operations):
    assert [spec["operationId"] for _, _, spec in operations] == OPERATION_IDS.split()
    for _, path, spec in operations:
        for status, response in spec["responses"].items():
            if status != "204":
                assert all(media["schema"] for media in response["content"].values()), path


def test_every_example_body_works(http, operations):
    tried = 0
    for method, template, spec in operations:
        in_path = (item for item in spec.get("parameters", ()) if item["in"] == "path")
        for media_type, media in spec.get("requestBody", {"content": {}})["content"].items():
            if "example" not in media:
                continue
            values = {item["name"]: item["schema"]["examples"][0] for item in in_path}
            path = template = template.format(**values)
            form = {name: (None, value) for name, value in media["example"].items()}
            body = {"files": form} if "form" in media_type else {"json": media["example"]}
            response = http.request(method, path, headers=WAIT, **body)
            assert model_of(http, response) if path == "/fit" else ok(response), path
            tried += 1
    assert tried == 11


def test_the_docs_page_needs_nothing_from_outside(service):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, fetched = browser.new_page(), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(f"{service.url}/docs")
        page.locator("#operations-Fitting-inspect").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        answer = page.locator(".live-responses-table")
        expect(answer).to_contain_text("class_counts", timeout=30_000)
        browser.close()
    assert all(url.startswith((service.url, "data:")) for url in fetched)


def test_schemathesis_finds_no_500_and_no_answer_that_breaks_the_document(
    start_service, database_url, tmp_path
):
    service = start_service(database_url)  # its own, since the run deletes and cancels
    fit(
        service.http,
        name="fruit",
        labeled=fruit_rows(12),
        unlabeled=unlabeled_fruit(30),
        id_column="id",
    )
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS_CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
    command += ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "10"]
    command += ["--seed", "1", "--generation-database", "none", "--request-timeout", "120"]
    command += ["--suppress-health-check", "all", "--no-shrink"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
    assert any(e["status"] == 200 and "/suspects" in e["path"] for e in service.events("request"))
    assert "Traceback" not in service.log()
