import os
import subprocess
import sys

import pytest

CALLEE = "from deroman.models.arrays.jit import subkernel\nK = {}\n@subkernel\ndef f(): return {}\n"
CALLER = """
from callee import K, f
from deroman.models.arrays.jit import kernel
@kernel
def g(): return K + f()
print(g(), sum(g.stats.cache_hits.values()))
"""


def run(*arguments, cwd=None, **settings):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1"} | settings
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=environment,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done


def test_an_edit_in_another_file_leaves_no_stale_machine_code(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    results = []
    for constant, returned in [(10, 1), (10, 1), (10, 2)]:
        (tmp_path / "callee.py").write_text(CALLEE.format(constant, returned))
        results.append(run("caller.py", cwd=tmp_path).stdout.split())
    assert results == [["11", "0"], ["11", "1"], ["12", "0"]]


@pytest.mark.slow
def test_kernels_give_the_same_results_as_plain_python():
    posts = ["4to mowet bit' Ly4weee :D", "9I y}I{e He noMHI0", "el beit kbeer wel ba7r"]
    script = f"import deroman; print(deroman.convert({posts}, 'ru,arz', authors='aab'))"
    plain = run("-c", script, NUMBA_DISABLE_JIT="1")
    assert (plain.stdout, plain.stderr) == (run("-c", script).stdout, "")
    assert "البيت" in plain.stdout
