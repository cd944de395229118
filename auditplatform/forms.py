from django import forms
from django.forms.renderers import TemplatesSetting
from django.utils.safestring import SafeString

PLAIN_WIDGETS = (forms.Textarea, forms.Select, forms.RadioSelect)
MOST_KEPT = 500

_blank_fields: dict[object, SafeString] = {}


class Field(forms.BoundField):
    """A field takes several templates to draw, and a blank one always comes out alike, so it is drawn once."""

    def as_field_group(self) -> SafeString:
        field, widget = self.field, self.field.widget
        choices = getattr(widget, "choices", [])
        is_blank = not self.form.is_bound and self.value() in (None, "") and not field.show_hidden_initial
        if not is_blank or type(widget) not in PLAIN_WIDGETS or not isinstance(choices, list):
            return super().as_field_group()
        words = (self.html_name, self.auto_id, self.label, self.help_text, self.template_name, widget.attrs, choices)
        key = (type(self.form), type(widget), field.required, field.disabled, self.value(), repr(words))
        if (html := _blank_fields.get(key)) is None:
            if len(_blank_fields) >= MOST_KEPT:
                _blank_fields.clear()
            html = _blank_fields[key] = super().as_field_group()
        return html


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = Field
