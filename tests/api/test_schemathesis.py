"""Requests made up from the OpenAPI description, valid and not. None may be a server's error."""

import hypothesis
import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest

from tests.test_access import rows  # noqa: F401

pytestmark = pytest.mark.thorough


@pytest.fixture
def application(db):
    """It shares the test's connection, as Django's own client does."""
    both = (signals.request_started, signals.request_finished)
    for signal in both:
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in both:
        signal.connect(close_old_connections)


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_no_request_is_a_500(application, rows, clinic, api_as, mode):  # noqa: F811
    bearer = api_as(clinic.memberships.get(role="admin").user).defaults["HTTP_AUTHORIZATION"]
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", application)
    statuses = set()

    def call(case):
        if "id" in (case.path_parameters or {}):  # A made-up one would get no further than a 404.
            kind = case.path.partition("/{id}")[0].rpartition("/")[2]
            case.path_parameters["id"] = str(rows[kind].pk)
        with transaction.atomic():
            response = case.call(headers={"Authorization": bearer})
            transaction.set_rollback(True)
        statuses.add(response.status_code)
        case.validate_response(response, checks=[not_a_server_error])

    limits = hypothesis.settings(
        max_examples=15,
        deadline=None,
        database=None,
        derandomize=True,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate],
    )
    for found in schema.get_all_operations():
        strategy = found.ok().as_strategy(generation_mode=mode)
        try:
            limits(hypothesis.given(case=strategy)(lambda case: call(case)))()
        except (hypothesis.errors.Unsatisfiable, SkipTest):
            assert mode.is_negative  # It takes nothing that could be wrong.
    assert {200, 400} <= statuses
