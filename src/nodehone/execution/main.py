"""What ``nodehone run`` becomes: Snakemake's command line, with a display of our own."""

import io
import sys
from contextlib import redirect_stderr

from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import print_exception
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from nodehone.core.credentials import redacted
from nodehone.core.errors import InputError
from nodehone.core.interrupts import watch_for_ctrl_c
from nodehone.core.unwritable import refusing_unwritable
from nodehone.execution import watcher
from nodehone.execution.workflow import Jobs

OUTPUT_FLAG = "--snakemake-output"
# With any of these flags, Snakemake's own output is what the user is after.
_ASKING_FOR_OUTPUT = ("dryrun", "verbose", "printshellcmds", "debug_dag", "debug", "logger")


def main(flags: list[str]) -> bool:
    """Whether the run succeeded."""
    with redirect_stderr(io.StringIO()) as said:  # which profiles it uses, or what is wrong
        try:
            parser, args = parse_args([flag for flag in flags if flag != OUTPUT_FLAG])
        except SystemExit:
            print(redacted(said.getvalue()), end="", file=sys.__stderr__)
            raise
    asked = OUTPUT_FLAG in flags or any(getattr(args, name) for name in _ASKING_FOR_OUTPUT)
    if asked or args.executor == "dryrun":
        print(said.getvalue(), end="", file=sys.stderr)
        return args_to_api(args, parser)
    LoggerPluginRegistry().register_plugin("nodehone", watcher)
    args.logger, interrupted = ["nodehone"], watch_for_ctrl_c()
    with watcher.Watcher() as watching:
        watcher.LogHandler.watcher, Jobs.on_start = watching, [watching.start]
        succeeded = args_to_api(args, parser)
    watching.conclude(succeeded=succeeded, interrupted=interrupted.is_set())
    return succeeded


if __name__ == "__main__":
    sys.argv.pop(0)  # what follows is a command line of Snakemake's, from its name on
    try:
        with refusing_unwritable():
            sys.exit(0 if main(sys.argv[1:]) else 1)
    except InputError as error:
        sys.exit(f"nodehone: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        print_exception(error)
        sys.exit(1)
