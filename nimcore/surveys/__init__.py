"""Surveys: many games, and a row for each."""

from nimcore.surveys.records import Record, Records
from nimcore.surveys.rows import Row, Survey
from nimcore.surveys.running import survey, survey_rows

__all__ = ["Record", "Records", "Row", "Survey", "survey", "survey_rows"]
