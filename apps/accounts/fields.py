"""Form fields that read a browser's answer and a program's alike."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

ANSWERS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False, "": False}


class Checkbox(forms.CheckboxInput):
    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        word = data.get(name, "")
        return ANSWERS.get(str(word).strip().lower(), word)


class YesNoField(forms.BooleanField):
    """To Django's own checkbox, "no" is true."""

    widget = Checkbox

    def __init__(self, **options: Any) -> None:
        options["required"] = False
        super().__init__(**options)

    def to_python(self, value: Any) -> bool:
        if isinstance(value, str):
            raise forms.ValidationError(_("Give true or false."), "invalid_choice")
        return bool(value)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(initial) != data


class TextArea(forms.Textarea):
    def __init__(self, rows: int) -> None:
        super().__init__({"rows": rows, "dir": "auto"})

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        """A browser counts a line break as one character, and then sends two."""
        return data.get(name, "").replace("\r\n", "\n")
