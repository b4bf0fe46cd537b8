from dataclasses import replace

import pytest

from apps.inference import registry
from apps.inference.engine.bundle import load_bundle
from apps.studies.models import Machine
from tests.conftest import member, sign_in_with_both_factors


@pytest.fixture
def admin(clinic):
    return member(clinic, "admin").memberships.get()


@pytest.fixture
def page(client, admin):
    """Gets or posts one of the quality pages, as the admin."""
    sign_in_with_both_factors(client, admin.user)

    def page(address="", posted=None):
        address = f"/c/hill/quality/{address}"
        response = (
            client.get(address) if posted is None else client.post(address, posted, follow=True)
        )
        assert response.status_code == 200
        return response

    return page


@pytest.fixture
def machine(clinic):
    return Machine.objects.create(clinic=clinic, manufacturer="Acme", station="Room 1")


@pytest.fixture(scope="session")
def timid_bundle():
    """The shipped model, with the odds of pneumonia cut by a factor of e**9."""
    shipped = load_bundle()
    heads = {
        name: replace(head, svm=replace(head.svm, platt_b=head.svm.platt_b + 9))
        for name, head in shipped.heads.items()
    }
    return replace(shipped, recipe="timid", heads=heads)


@pytest.fixture
def timid(db, timid_bundle):
    return registry.install(bundle=timid_bundle)
