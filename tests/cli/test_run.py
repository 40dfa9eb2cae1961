"""`widemargin run` takes over its process, so scripts run in one of their own."""

import subprocess
import sys

SCRIPT = """
import atexit, pickle, sys, warnings
from sklearn.svm import SVC
from neighbour import svm

class Scaled(svm.SVR):
    def __init__(self, C=2):
        super().__init__(C=C)

model = Scaled().fit([[0], [1]], [0, 1])
atexit.register(lambda: print(pickle.loads(pickle.dumps(model))))
print(SVC.__module__, svm.SVR.__module__)
print(__name__, __file__, sys.argv, sys.path[0], input())
warnings.warn("its own warning")
sys.exit(7)
"""


def python(folder, *words):
    command = [sys.executable, *words]
    return subprocess.run(command, cwd=folder, input="typed", capture_output=True, text=True)


def test_a_script_runs_as_under_python_but_with_our_svms(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/neighbour.py").write_text("from sklearn import svm")
    (tmp_path / "work/job.py").write_text(SCRIPT)
    words = "work/job.py", "--help", "--", "-x", "two words", ""
    plain, ours = python(tmp_path, *words), python(tmp_path, "-m", "widemargin", "run", *words)
    classes, *rest = ours.stdout.splitlines()
    assert classes == "widemargin.svm.classifiers widemargin.svm.regressors"
    assert rest == plain.stdout.splitlines()[1:]
    assert rest[-1] == "Scaled()"
    assert (ours.returncode, ours.stderr) == (7, plain.stderr)


def test_a_scripts_error_keeps_its_traceback(tmp_path):
    (tmp_path / "job.py").write_text("\nraise ValueError('its own')")
    done = python(tmp_path, "-m", "widemargin", "run", "job.py")
    assert done.returncode == 1
    assert 'job.py", line 2' in done.stderr
    assert done.stderr.endswith("ValueError: its own\n")


def test_a_script_that_cannot_be_read_is_named(run, tmp_path):
    (tmp_path / "job.py").write_text("\ndef (")
    assert run("run job.py").error == "error: job.py, line 2 is not Python: invalid syntax"
    assert run("run absent.py").error == "error: absent.py: No such file or directory"
    assert "SCRIPT" in run("run").error
