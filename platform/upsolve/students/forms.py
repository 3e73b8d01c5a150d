from django import forms

from upsolve.common.judges import Judge
from upsolve.courses.forms import NamesField


class StudentForm(forms.Form):
    key = forms.CharField(label="Id", max_length=200)
    name = forms.CharField(max_length=200, required=False)
    email = forms.EmailField(required=False)
    sections = NamesField(required=False)


class HandleForm(forms.Form):
    judge = forms.ChoiceField(choices=Judge.choices)
    name = forms.CharField(label="Handle", max_length=200)


class NoteForm(forms.Form):
    text = forms.CharField(label="Note", max_length=5000)
