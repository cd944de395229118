from playwright.sync_api import expect

from rollouts.models import Rollout
from tests.cast import make_researcher
from tests.rollouts.files import lines, row, write


def test_a_folder_goes_through_the_real_worker_with_its_paths(stack, page, client, tmp_path, settings):
    for seed in "ab":
        write(tmp_path / f"my run/{seed}/log.jsonl", lines(row(seed, reward=1)))
    write(tmp_path / "my run/model.safetensors", "weights")
    client.force_login(make_researcher())
    cookie = client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": stack.url}])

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
