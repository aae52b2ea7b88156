"""hptclassify info"""

import json

import click

from hptclassify.cli import options
from hptclassify.cli.terminal import harmless, table


@click.command("info")
@options.model
@click.option("--json", "as_json", is_flag=True, help="Print the whole manifest as JSON.")
def info(model: str, as_json: bool) -> None:
    """Show an ensemble's members, vote weights, languages and provenance."""
    import msgspec

    from hptclassify.ensemble.folder import Folder

    folder = Folder.open(model)
    manifest = folder.manifest
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(manifest), indent=2))
        return
    provenance = manifest.provenance
    size = sum(folder.file(name).stat().st_size for name in manifest.checksums)
    facts = [
        ("folder", f"{folder.path} ({size / 1e6:.1f} MB, format {manifest.format})"),
        ("model card", folder.path / "README.md"),
        ("languages", ", ".join(manifest.tracks)),
        ("trained with", ", ".join(f"{name} {version}" for name, version in provenance.get("versions", {}).items())),
        ("data", ", ".join(provenance.get("recipe", {}).get("data", ()))),
    ]
    seats: list[tuple[object, ...]] = [("lang", "member", "model", "preprocess", "weight")]
    for lang, track in manifest.tracks.items():
        for seat in track.seats:
            entry = manifest.members[seat.member]
            seats.append(
                (lang, seat.member, getattr(entry, "base", "linear, on n-grams"), entry.preprocess, seat.weight)
            )
    click.echo(f"{harmless(f'{manifest.name}: {manifest.description}')}\n\n{table(facts, 2)}\n\n{table(seats, 4)}")
