"""The `tccast` command."""

import io
import sys

from tccast.cli.arguments import build_parser
from tccast.core.errors import InputError


def main(argv: list[str] | None = None) -> int:
    parser = build_parser()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # redirected output on Windows is not UTF-8
    try:
        arguments = parser.parse_args(argv)
        if arguments.command is None:
            parser.print_help()
            return 0
        from tccast.cli import commands  # after parsing, so that --help does not wait for pandas

        return getattr(commands, arguments.command.replace("import", "import_zip"))(arguments) or 0
    except InputError as error:
        print(f"tccast: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"tccast: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tccast: interrupted. Finished results are kept; see `tccast runs`.", file=sys.stderr)
        return 130
