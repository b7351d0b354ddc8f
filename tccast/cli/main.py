"""The `tccast` command."""

import io
import sys
from argparse import Namespace
from collections.abc import Callable

from tccast.cli.arguments import build_parser
from tccast.core.errors import InputError

_COMPARING = ("compare", "example", "resume", "refine", "forecast", "sweep", "study")


def main(argv: list[str] | None = None) -> int:
    parser = build_parser()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # redirected output on Windows is not UTF-8
    try:
        arguments = parser.parse_args(argv)
        if arguments.command is None:
            parser.print_help()
            return 0
        return _command(arguments.function)(arguments) or 0
    except InputError as error:
        print(f"tccast: {error.worded('shell')}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"tccast: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tccast: interrupted. Finished results are kept; see `tccast runs`.", file=sys.stderr)
        return 130


def _command(name: str) -> Callable[[Namespace], int | None]:
    """Imported after parsing, so that --help does not wait for pandas. A runner imports its share meanwhile."""
    from tccast.core.processes import import_for_good
    from tccast.runs.jobs.launching import stand_by

    if name in _COMPARING:
        stand_by()
    import_for_good("tccast.cli.commands")
    return getattr(sys.modules["tccast.cli.commands"], name)
