import pytest

from accounts.secrets import LostKey, seal, unseal


def test_a_secret_is_read_back_with_its_key_or_a_fallback_and_with_no_other(settings):
    sealed, earlier = seal("pässword"), settings.SECRET_KEY
    assert "ssword" not in sealed and unseal(sealed) == "pässword"
    assert (seal(""), unseal("")) == ("", "")

    settings.SECRET_KEY = "another"
    with pytest.raises(LostKey, match="SECRET_KEY_FALLBACKS"):
        unseal(sealed)
    settings.SECRET_KEY_FALLBACKS = [earlier]
    assert unseal(sealed) == "pässword"
