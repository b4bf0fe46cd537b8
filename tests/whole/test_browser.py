from tests.whole.journey import from_setup_link_to_pdf
from tests.whole.server import Server


def test_from_the_setup_link_to_a_downloaded_pdf(tmp_path):
    with Server(tmp_path) as server:
        from_setup_link_to_pdf(server)
    assert "Traceback" not in server.output()
