"""The columns of a survey that hold no answers: ids, and what a survey program records by itself."""

from collections.abc import Iterable
from typing import Any

from hopinion.surveys.coding import GAP
from hopinion.surveys.meanings import code
from hopinion.surveys.options import ColumnOptions
from hopinion.surveys.questions import Question
from hopinion.tables.cells import is_id_name

_EXPORTS = {
    "Qualtrics": {
        "StartDate", "EndDate", "Status", "IPAddress", "Progress", "Duration (in seconds)", "Finished",
        "RecordedDate", "ResponseId", "RecipientLastName", "RecipientFirstName", "RecipientEmail",
        "ExternalReference", "LocationLatitude", "LocationLongitude", "DistributionChannel", "UserLanguage",
        "Duration__in_seconds_",
    },
    "SurveyMonkey": {
        "Respondent ID", "Collector ID", "Start Date", "End Date", "IP Address", "Email Address",
        "First Name", "Last Name", "Custom Data 1",
    },
}  # fmt: skip
_TIMES = {"timestamp", "startdate", "enddate", "start date", "end date", "start time", "completion time"}
_LONGEST_SCALE = 15  # with its codes for no answer
_SURELY_AN_ID = 30  # rows in which no two labels are alike


def recorded_by_program(names: Iterable[Any]) -> set[Any]:
    """The columns that Qualtrics or SurveyMonkey added. One name alone, such as Progress, may be a belief."""
    names = set(names)
    return {name for own in _EXPORTS.values() if len(own & names) > 3 for name in own & names}


def why_no_belief(question: Question, options: ColumnOptions) -> str:
    """Says that a column is an id, a time or empty; or nothing."""
    name, values = question.name, [value for value in question.values if value != ""]
    all_differ, named = len(values) == len(question.places), isinstance(name, str) and is_id_name(name)
    if named and len(values) > _LONGEST_SCALE:  # party_id, with a few values, is a question
        return "is an id"
    coding = code(question, options)
    meanings = {*map(coding.meaning, question.values)}
    if meanings == {GAP}:
        return "has no answers"
    if named and not coding.plain and (all_differ or name.casefold() == "id"):
        return "is an id"
    if None not in meanings:
        return ""
    if str(name).casefold() in _TIMES:
        return "is a time"
    labels = not any(isinstance(value, float) for value in values)
    return "is an id" if labels and all_differ and len(values) >= _SURELY_AN_ID else ""
