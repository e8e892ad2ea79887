"""What the gateway starts to try a new case: `WORKSPACE DATA_DIR`, with the case on stdin and the result on stdout."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from router.core.process import exit_on_sigterm
from router.evals.trial import try_case
from router.records.eval_case import NewCase
from router.settings import load_settings

if __name__ == "__main__":
    exit_on_sigterm()
    new = NewCase.model_validate_json(sys.stdin.buffer.read())
    with redirect_stdout(sys.stderr):
        result = try_case(new, load_settings(*map(Path, sys.argv[1:])))
    sys.stdout.buffer.write(result.model_dump_json().encode())
