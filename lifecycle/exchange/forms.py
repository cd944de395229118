from typing import Any

from django import forms

from accounts.forms.fields import TextField
from lifecycle.exchange.document import read_file, text_of
from lifecycle.exchange.yamltext import LARGEST


class ImportForm(forms.Form):
    file = forms.FileField(label="Choose a YAML file", required=False)
    text = TextField(label="Or paste it", rows=10, strip=False, required=False)
    note = TextField(label="Why the scope changes (optional)", rows=2, required=False)

    def clean(self) -> dict[str, Any]:
        """A file's text goes into the box, so that it can be mended there and is still there to be confirmed."""
        answers = self.cleaned_data
        if self.errors:
            return answers
        upload = answers["file"]
        text = text_of(upload.read(LARGEST + 1) if upload else answers["text"].encode())
        self.data = {**dict(self.data.items()), "text": text}
        if not text.strip():
            raise forms.ValidationError("Choose a file, or paste its text.")
        return answers | {"document": read_file(text)}
