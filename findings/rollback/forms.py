from django import forms

from reviews.forms.audits import AuditForm


class SearchForm(forms.Form):
    mode = AuditForm.base_fields["mode"]
