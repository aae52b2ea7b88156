"""hptclassify info"""

import json

import click

from hptclassify.cli import options
from hptclassify.cli.terminal import harmless, table

_TWO_ANSWERS = "two: by the text alone, and on topic"
_ONE_ANSWER = "one, which it gives with and without --on-topic or --context"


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
        ("model", folder.identity),
        ("folder", f"{folder.path} ({size / 1e6:.1f} MB, format {manifest.format})"),
        ("model card", folder.path / "README.md"),
        ("languages", ", ".join(manifest.tracks)),
        ("answers", _TWO_ANSWERS if manifest.two_answers else _ONE_ANSWER),
        ("trained with", ", ".join(f"{name} {version}" for name, version in provenance.get("versions", {}).items())),
        ("data", ", ".join(provenance.get("recipe", {}).get("data", ()))),
    ]
    if manifest.corrections:
        facts.append(("adapted", ", then ".join(f"with {count:,} corrections" for count in provenance["corrections"])))
    voters: list[tuple[object, ...]] = [("lang", "answer", "member", "model", "preprocess", "weight")]
    for lang, on_topic, track in manifest.votes():
        answer = "on topic" if on_topic else "text alone" if track.on_topic else "both"
        for voter in track.voters:
            entry = manifest.members[voter.member]
            base = getattr(entry, "base", "linear, on n-grams")
            voters.append((lang, answer, voter.member, base, entry.preprocess, voter.weight))
    click.echo(f"{harmless(f'{manifest.name}: {manifest.description}')}\n\n{table(facts, 2)}\n\n{table(voters, 5)}")
