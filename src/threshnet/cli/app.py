"""The Typer application, assembled from the modules in `commands`."""

import atexit
import gc
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from threshnet.cli import commands
from threshnet.cli.compiling import announcing_compilation
from threshnet.cli.failures import reporting_failures
from threshnet.cli.output import prepare_streams, show


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    prepare_streams()
    atexit.register(gc.freeze)  # spares the exit a slow search of Numba's objects for garbage
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    app = _application([name for name in names if [_spelled(name)] == arguments[:1]] or names)
    with reporting_failures():
        app(arguments, prog_name="threshnet")


def _application(names: list[str]) -> typer.Typer:
    # Plain help is quicker to load than Rich's, and treats no user's text as markup.
    app = typer.Typer(
        callback=_front_door,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        app.command(_spelled(name))(announcing_compilation()(command))
    return app


def _spelled(module: str) -> str:
    """The name of a module's command."""
    return module.replace("_", "-")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        show(f"threshnet {metadata.version('threshnet')}")
        raise typer.Exit


def _front_door(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Analyse, design and train threshold networks.

    Start with: threshnet landscape budding-yeast
    """
