import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def command(*words):
    return [sys.executable, "-m", "seg_ros", *map(str, words)]


def run(words, ok=True, **options):
    """The command's output and errors as one text, after checking its status."""
    result = subprocess.run(
        [*map(str, words)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert (result.returncode == 0) == ok, result.stdout
    assert "Traceback" not in result.stdout, result.stdout
    return result.stdout


def cli(*words, ok=True):
    return run(command(*words), ok)
