from tests.films import REAL_DICOM
from tests.whole.server import FROM_CHECKOUT, Server

WATCHED = """
import runpy, sys
def watch(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "os.fork"):
        print("TRIED", event)
        raise PermissionError
sys.addaudithook(watch)
sys.argv = sys.argv[1:]
sys.path.insert(0, sys.argv[0].removesuffix("manage.py"))
runpy.run_path(sys.argv[0], run_name="__main__")
print("TELEMETRY", "openvino_telemetry" in sys.modules)
"""


def test_scoring_opens_no_connection(tmp_path):
    python, manage = FROM_CHECKOUT
    output = Server(tmp_path, [python, "-c", WATCHED, manage]).run("score", REAL_DICOM).stdout
    assert "adult head" in output
    assert "TRIED" not in output
    assert "TELEMETRY False" in output
