"""The commands that list and manage configs, data sets and the cache."""

import click

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.folders import data_folder, shipped_configs


@click.command()
@click.argument("name", required=False)
def configs(name: str | None) -> None:
    """List the shipped configs, or print the one called NAME."""
    from r2mkl.cli.display import show_grid
    from r2mkl.experiment.config.yaml_text import parse

    texts = {name: path.read_text(encoding="utf-8") for name, path in shipped_configs().items()}
    if name is None:
        rows = [[name, parse(text, name)[0]["description"]] for name, text in texts.items()]
        show_grid(["Config", "Description"], rows)
    elif name in texts:
        click.echo(texts[name], nl=False)
    else:
        raise InputError(unknown("config", name, texts))


@click.group()
def data() -> None:
    """List and download data sets. R2MKL_DATA names their folder."""


@data.command("list")
def list_data() -> None:
    """List the published data sets, and say which are on this disk."""
    from r2mkl.cli.display import show_grid
    from r2mkl.datasets.published.catalogue import catalogue

    entries = catalogue().values()
    rows = [[entry.name, entry.state, entry.title, entry.credit] for entry in entries]
    show_grid(["Name", "State", "Contents", "By"], rows)
    by_hand = ", ".join(entry.name for entry in entries if not entry.url)
    click.echo(f"No direct download, so bring your own copy (`data fetch` says how): {by_hand}")
    click.echo(f"Folder: {data_folder()}")


@data.command()
@click.argument("name")
def fetch(name: str) -> None:
    """Download the data set NAME if it is absent, and check that it loads."""
    from r2mkl.cli.display import progress_bars
    from r2mkl.datasets.published.catalogue import catalogue
    from r2mkl.datasets.registry import SOURCES

    if name not in catalogue():
        raise InputError(unknown("download", name, catalogue()))
    with progress_bars():
        dataset = SOURCES[name]()
    caveat = f" ({dataset.caveat})" if dataset.caveat else ""
    click.echo(f"{name}: {len(dataset.y):,} rows under {data_folder()}{caveat}")


@click.group()
def cache() -> None:
    """Inspect or empty the store of finished tasks. R2MKL_CACHE names its folder."""


@cache.command()
def info() -> None:
    """Show where the cache is and how much it holds."""
    from r2mkl.experiment.cache.store import Cache

    store = Cache()
    sizes = [path.stat().st_size for path in store.files()]
    click.echo(f"{store.root}: {len(sizes):,} entries, {sum(sizes) / 1e6:,.1f} MB")


@cache.command()
def clear() -> None:
    """Delete every cached task. Data sets and results stay."""
    from r2mkl.experiment.cache.store import Cache

    click.echo(f"Removed {Cache().clear():,} entries.")
