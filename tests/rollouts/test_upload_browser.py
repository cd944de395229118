from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from rollouts.models import Rollout
from tests.cast import make_researcher
from tests.rollouts.files import lines, row, write


def sign_in(stack, page, client, settings):
    client.force_login(make_researcher())
    cookie = client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": stack.url}])


def test_a_folder_goes_through_the_real_worker_with_its_paths(stack, page, client, tmp_path, settings):
    for seed in "ab":
        write(tmp_path / f"my run/{seed}/log.jsonl", lines(row(seed, reward=1)))
    write(tmp_path / "my run/model.safetensors", "weights")
    sign_in(stack, page, client, settings)

    page.goto(f"{stack.url}/imports/new/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(tmp_path / "my run")
    expect(page.locator(".drop-status")).to_contain_text("my run: 2 files")
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_role("button", name="Review 2 now")).to_be_visible(timeout=60_000)
    assert list(Rollout.objects.order_by("id").values_list("part__run__name", "source_id")) == [
        ("my run", "a/log.jsonl/0"),
        ("my run", "b/log.jsonl/0"),
    ]


def test_a_csv_with_odd_headers_is_mapped_saved_and_imported(stack, page, client, tmp_path, settings):
    text = "Marking, week 7\n\nFrage;Antwort;Note;Score\nWie viel ist 2 + 2?;Fünf;0,25;7\nUnd 3 + 3?;Sechs;1;8\n"
    path = write(tmp_path / "marks.csv", text.encode("cp1252"))
    sign_in(stack, page, client, settings)

    def upload():
        page.goto(f"{stack.url}/imports/new/")
        page.locator("#id_files").set_input_files(path)
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_role("heading", name="Which field is what")).to_be_visible(timeout=60_000)

    upload()
    preview = page.locator("#preview")
    expect(preview).to_contain_text("Choose the field that holds the messages")
    page.get_by_label("Prompt", exact=True).select_option("Frage")
    page.get_by_label("Response", exact=True).select_option("Antwort")
    expect(preview.locator(".turn.by-assistant")).to_contain_text("Fünf")
    expect(preview.locator("dd").first).to_have_text("7.0")
    page.get_by_label("Reward", exact=True).select_option("Note")
    expect(preview.locator("dd").first).to_have_text("0.25")
    page.get_by_role("button", name="Rollout 2").click()
    expect(preview.locator(".turn.by-assistant")).to_contain_text("Sechs")
    assert Axe().run(page).violations_count == 0
    page.get_by_label("Save this mapping as").fill("Weekly marking")
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_role("button", name="Review 2 now")).to_be_visible(timeout=60_000)
    expect(page.locator(".turn.by-assistant")).to_contain_text("Fünf")
    assert list(Rollout.objects.order_by("id").values_list("reward", flat=True)) == [0.25, 1]

    upload()
    expect(page.get_by_text("Filled in from the saved mapping Weekly marking")).to_be_visible()
    expect(preview.locator("dd").first).to_have_text("0.25")
    page.get_by_role("button", name="Cancel this upload").click()
    expect(page.get_by_text("The upload is cancelled")).to_be_visible()
