"""The API's OpenAPI document, made from the types of its queries and answers."""

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from streams.observer.views.correcting import Edit
from streams.observer.views.review import ReviewQuery, ShownReview
from streams.observer.web.report import ReportQuery
from streams.observer.web.routes import VIEWS

Json = dict[str, Any]
_JSON = "application/json"
_TEXT = {"type": "string"}
_REFERENCE = "#/components/schemas/{name}"


class Problem(msgspec.Struct):
    error: str


@cache
def openapi() -> Json:
    types = [Problem, Edit, ShownReview, *(view.answer_type for view in VIEWS)]
    (problem, edit, review, *answers), schemas = msgspec.json.schema_components(
        types, ref_template=_REFERENCE
    )

    def operation(name: str, summary: str, query: type | None, media: str, schema: Json) -> Json:
        responses = {
            "200": {"description": "The answer.", "content": {media: {"schema": schema}}},
            "default": {"description": "A refusal.", "content": {_JSON: {"schema": problem}}},
        }
        parameters = _parameters(query) if query else []
        return {
            "operationId": name,
            "summary": summary,
            "parameters": parameters,
            "responses": responses,
        }

    paths: Json = {}
    for view, answer in zip(VIEWS, answers, strict=True):
        about = inspect.getdoc(view.answer) or "", view.query_type
        paths[f"/api/{view.name}"] = {"get": operation(view.name, *about, _JSON, answer)}
        if view.table:
            table = operation(f"{view.name}_csv", *about, "text/csv", _TEXT)
            paths[f"/api/{view.name}.csv"] = {"get": table}
    body = {"requestBody": {"required": True, "content": {_JSON: {"schema": edit}}}}
    paths["/api/corrections"] = {
        "post": operation("correct", "Replaces a review's insights.", None, _JSON, review) | body,
        "delete": operation(
            "withdraw", "Lets the model's count again.", ReviewQuery, _JSON, review
        ),
    }
    labelled = "The corrected reviews, for `insightnet train`.", None, "application/jsonl"
    paths["/api/labelled.jsonl"] = {"get": operation("labelled", *labelled, _TEXT)}
    report = "A report in one file, with no script.", ReportQuery, "text/html"
    paths["/api/report.html"] = {"get": operation("report", *report, _TEXT)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "InsightNet Observer", "version": version("insightnet")},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}, {}],
    }


def _parameters(query: type) -> list[Json]:
    _, schemas = msgspec.json.schema_components([query])
    schema = schemas[query.__name__]
    return [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": _given(of)}
        for name, of in schema["properties"].items()
    ]


def _given(schema: Json) -> Json:
    """A parameter is left out, and never null."""
    return schema["anyOf"][0] if "anyOf" in schema else schema
