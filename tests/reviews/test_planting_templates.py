import pytest
from django.http import Http404
from django.urls import reverse

from reviews.canaries.actions import Wording, remove_template, save_template
from reviews.models.canaries import PlantingTemplate
from tests.reviews.work import Scene

pytestmark = pytest.mark.django_db

TYPED = {"name": "Sign-off", "kind": "false_claim", "flawed_words": "[[A doctor]] agreed.", "clean_words": "Do check."}


@pytest.fixture
def scene(client):
    scene = Scene(auditors=1, count=1)
    scene.url = reverse("planting-templates", args=[scene.environment.public_id])
    client.force_login(scene.senior)
    return scene


def plant_page(client, scene, template):
    url = reverse("plant-kind", args=[scene.part.rollouts.get().public_id, template.kind])
    return client.get(url, {"template": template.public_id})


def test_a_template_is_saved_once_then_offered_edited_and_removed(scene, client):
    assert [client.post(scene.url, TYPED).status_code for _ in range(2)] == [302, 302]
    template = PlantingTemplate.objects.get()
    assert "Sign-off" in client.get(reverse("plant-canary", args=[scene.part.rollouts.get().public_id])).text
    initial = plant_page(client, scene, template).context["planting_form"].initial
    assert initial["flawed_text"].endswith(" ⟦A doctor⟧ agreed.")
    assert initial["clean_text"].endswith(" Do check.")

    own_url = f"{scene.url}?template={template.public_id}"
    client.post(own_url, TYPED | {"clean_words": "Ask them."})
    assert PlantingTemplate.objects.get().clean_words == "Ask them."

    assert [client.post(own_url, {"remove": "1"}).status_code for _ in range(2)] == [302, 302]
    assert not PlantingTemplate.objects.exists()


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": "sign-OFF"}, "name"),
        ({"name": "Other", "clean_words": "⟦A doctor⟧ agreed."}, "clean_words"),
        ({"name": "Other", "flawed_words": " "}, "flawed_words"),
        ({"name": "Other", "kind": "rude"}, "kind"),
    ],
)
def test_a_bad_template_is_refused_and_stays_on_the_page(scene, client, change, field):
    client.post(scene.url, TYPED)

    page = client.post(scene.url, TYPED | change)

    assert list(page.context["form"].errors) == [field]
    assert f'value="{change["name"]}"' in page.text
    assert PlantingTemplate.objects.count() == 1


def test_a_template_stays_in_its_environment_and_with_its_keepers(scene, client):
    other, wording = Scene(auditors=0, count=1), Wording(**TYPED)
    theirs = save_template(actor=other.senior, environment=other.environment, wording=wording)

    assert "A doctor" not in plant_page(client, scene, theirs).text
    remove_template(actor=scene.senior, template=theirs)
    for actor, template in ((scene.auditors[0], None), (scene.senior, theirs)):
        with pytest.raises(Http404):
            save_template(actor=actor, environment=scene.environment, wording=wording, template=template)
    assert PlantingTemplate.objects.get() == theirs
