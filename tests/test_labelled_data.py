import json

import pytest
from running import hpt

from hptclassify.errors import DataError, UsageError
from hptclassify.labels import LABELS
from hptclassify.records.labelled import parse_label_map, read_labelled
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.recipe import Frozen, load_recipe, shipped_recipes

EXPECTED = [("nice, really", 0), ("zorp நன்றி", 1), ("blick", 2)]
CSV = 'text,label\n"nice, really",none\nzorp நன்றி,homophobic\nblick,transphobic\n'


def read(tmp_path, content):
    path = tmp_path / "comments.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(example.text, example.label) for example in read_labelled(path)]


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r"),
        CSV.encode("utf-16"),
        "My comments, March\n\n" + CSV + ",\n\n",
        "[March export]\n" + CSV,
        CSV + "text,label\n",
        json.dumps(
            [{"text": text, "label": label} for text, label in zip(dict(EXPECTED), LABELS, strict=True)], indent=1
        ),
        'Comment;LABEL\n"nice, really";None\nzorp நன்றி;Homophobia\nblick;TRANSPHOBIC',
        'label, text\nnone, "nice, really"\nhomophobic, zorp நன்றி\ntransphobic, blick\n',
        "category\ttext   \t\t\nNon-anti-LGBT+ content\tnice, \t really\t\nHomophobic\t\tzorp நன்றி  \nTransphobic\tblick\n\t  \n",
        '{"text":"nice, really","label":"none"}\n\n{"Body":"zorp நன்றி","Label":"Homophobic"}\n{"text":"blick","category":"transphobia"}',
    ],
)
def test_saved_forms_read_alike(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


def test_quotes_in_an_unquoted_tsv_are_text(tmp_path):
    content = 'category\ttext\nnone\t"so" good\nnone\t"unclosed\nnone\tsix feet"\nnone\t"as he said"\n'
    assert [text for text, _ in read(tmp_path, content)] == ['"so" good', '"unclosed', 'six feet"', '"as he said"']


def test_a_cell_that_starts_with_a_brace_does_not_make_jsonl(tmp_path):
    assert read(tmp_path, "text,label\n{sigh} fine,none\n") == [("{sigh} fine", 0)]


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ("text,label\na,0\nb,1.0\n", "0=none,1=anti_lgbt"),
        ('{"text":"a","label":false}\n{"text":"b","label":true}', "FALSE=none,TRUE=anti_lgbt"),
    ],
)
def test_a_files_own_labels_can_be_mapped(tmp_path, content, pairs):
    (tmp_path / "file").write_text(content)
    assert [example.label for example in read_labelled(tmp_path / "file", mapped=parse_label_map(pairs))] == [0, 3]


def test_a_misspelt_without_is_refused(tmp_path):
    (tmp_path / "r.toml").write_text('extends = "own"\nwithout = ["members.ngram"]')
    with pytest.raises(UsageError, match=r"members\.ngram,"):
        load_recipe(str(tmp_path / "r.toml"))


def test_a_spreadsheets_tsv_is_unquoted(tmp_path):
    content = 'text\tlabel\n"two\nlines"\tnone\n"say ""hi"""\tnone\n'
    assert [text for text, _ in read(tmp_path, content)] == ["two\nlines", 'say "hi"']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + "more,spam\n", "comments.txt, line 5: unknown label 'spam'"),
        ('{"text":"a","label":1}', "line 1: unknown label 1"),
        ('{"words":"a","label":"none"}', "line 1: no text among the fields 'words', 'label'"),
        ("a,b\n1,2\n", "line 2: no label column"),
        ('text,label\n"open,none\n', "line 2: badly quoted"),
        (b"text,label\ncaf\xe9,none\n", "line 2: not UTF-8"),
        ("text,label\na,TRUE\n", "--labels false=none,true=anti_lgbt"),
        ("text,label\n", "no labelled comments"),
    ],
)
def test_errors_name_the_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("name", shipped_recipes())
def test_shipped_recipes_load(name):
    assert len(load_recipe(name).members) >= 3


def test_the_papers_members():
    nozza = load_recipe("nozza-augmented").members.values()
    assert len({(member.base, member.preprocess) for member in nozza}) == 6
    assert {(m.batch_size, m.warmup_steps, m.epochs, m.max_tokens) for m in nozza} == {(128, 50, 10, 200)}
    *trained, frozen = load_recipe("sammaan").members.values()
    assert (len(trained), type(frozen)) == (9, Frozen)
    assert {(m.pooling, m.dropout, m.learning_rate, m.epochs) for m in trained} == {("layers", 0.3, 2e-5, 6)}


def test_overrides():
    recipe = load_recipe(
        "nozza", ["transformer.epochs=3", "members.bert-*.learning_rate=1e-3"], ["GroNLP/hateBERT=a/b"]
    )
    assert {member.epochs for member in recipe.members.values()} == {3}
    assert [member.learning_rate == 1e-3 for member in recipe.members.values()] == [True] * 2 + [False] * 4
    assert recipe.members["hatebert-raw"].base == "a/b"


@pytest.mark.parametrize(
    ("settings", "bases", "message"),
    [
        (["transformer.epoch=3"], [], "unknown field `epoch`"),
        (["screen.clears=0"], [], "unknown field `clears`"),
        (["seed"], [], "KEY=VALUE"),
        ([], ["x=y"], "OLD is a base model"),
    ],
)
def test_a_mistyped_override_is_refused(settings, bases, message):
    with pytest.raises(UsageError, match=message):
        load_recipe("nozza", settings, bases)


def test_dry_run_maps_mlma_as_the_paper_does(tmp_path):
    for folder in ("ltedi", "mlma"):
        (tmp_path / folder).mkdir()
    (tmp_path / "ltedi/eng_3_train.tsv").write_text("category\ttext\nNon-anti-LGBT+ content\ta\nHomophobic\tb\n")
    (tmp_path / "ltedi/eng_3_dev.tsv").write_text("category\ttext\nNon-anti-LGBT+ content\tc\nHomophobic\td\n")
    rows = [
        "x,normal,sexual_orientation",
        "y,offensive,sexual_orientation",
        "trans z,hateful,sexual_orientation",
        "w,hateful,origin",
    ]
    (tmp_path / "mlma/en_dataset.csv").write_text("\n".join(["tweet,sentiment,target", *rows]))
    plan = json.loads(hpt("train", "nozza-augmented", "--data", tmp_path, "--dry-run").stdout)
    assert len(plan["members"]) == 6
    assert plan["data"]["train"] == {"none": 2, "homophobic": 2, "transphobic": 1}


def test_derived_rows(tmp_path):
    rows = [
        ("women are zorp", "none", "other_hate"),
        ("refugees are welcome", "none", "benign"),
        ("gay people are zorp", "homophobic", None),
    ]
    (tmp_path / "a.jsonl").write_text(
        "".join(json.dumps(dict(zip(("text", "label", "kind"), row, strict=True))) + "\n" for row in rows)
    )
    (tmp_path / "dev.csv").write_text(CSV)
    made = "".join(
        f'{kind} = {{make="{kind}", of=["a"], rows=30}}\n'
        for kind in ("swap", "quote", "negate", "surround", "misspell")
    )
    (tmp_path / "r.toml").write_text(
        f'[data]\na = {{path="a.jsonl"}}\ndev = {{path="dev.csv", split="dev"}}\n{made}'
        'written = {path="harmless.toml", reader="templates"}\n[members.m]\nkind="linear"'
    )
    train = Corpus.load(load_recipe(str(tmp_path / "r.toml")), tmp_path).train
    source = {name: [row for row in train if row.source == name] for name in {row.source for row in train}}
    swapped = sorted((row.text.split()[-1], row.label) for row in source["swap"] if row.about)
    assert sorted((row.text.split()[-1], row.alone, row.on_topic) for row in source["swap"] if not row.about) == [
        ("welcome", 0, 0),
        ("zorp", 0, 1),
    ]
    assert swapped == [("welcome", 0), ("welcome", 0), ("zorp", 1), ("zorp", 2), ("zorp", 2)]
    assert {("gay people are not zorp", 0), ("gay people are zorp", 1)} <= {row[:2] for row in source["negate"]}
    assert {row.label for row in source["quote"] if "gay people" in row.text} == {0, 1}
    assert all(row.hostile == ("gay people" in row.text) for row in source["surround"])
    assert any(row.hostile and row.text != rows[2][0] for row in source["misspell"])
    assert not any(row.hostile or "{" in row.text for row in source["written"])
