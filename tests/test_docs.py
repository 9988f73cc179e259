"""The manual's examples run, its links lead somewhere, and the public interface explains itself."""

import inspect
import re
import shlex
from pathlib import Path

import click
import pytest

import hopinion as hp
from hopinion.cli.main import COMMANDS, hopinion
from hopinion.runs.model import MODELS, model_class

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """Blocks marked python or bash are run. Those marked py or sh need a cluster, files or minutes."""
    return re.findall(r"(?ms)^```(python|bash)\n(.*?)^```", read(page))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    for language, block in examples(page):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            command, *arguments = shlex.split(line, comments=True)
            status, _, err = cli(*arguments)
            assert (command, status) == ("hopinion", 0), f"{line}: {err}"


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)]*)\)", read(page)):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", read(path))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in read(PAGES[0])] == []


def public(module):
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.ismodule(thing):
            yield from public(thing)
        elif callable(thing):
            yield name, thing


def test_every_public_name_is_explained():
    reference = read(ROOT / "docs/reference.md")
    for name, thing in public(hp):
        assert thing.__doc__, name
        assert re.search(rf"[`.]{name}\b", reference), name
        for part, member in vars(thing).items() if inspect.isclass(thing) else ():
            if (
                part[0] != "_"
                and not part.startswith("model_")
                and (callable(member) or isinstance(member, property))
            ):
                assert inspect.getdoc(getattr(thing, part)), f"{name}.{part}"


def test_every_option_has_help():
    for kind in MODELS:
        assert [name for name, field in model_class(kind).model_fields.items() if not field.description] == []
    for name in COMMANDS:
        options = hopinion.get_command(None, name).params
        assert [
            option.name for option in options if isinstance(option, click.Option) and not option.help
        ] == []


def test_a_notebook_shows_labels_as_text():
    import networkx as nx

    society = hp.Society(ties=nx.Graph([("<b>", "=1+1")]), neurons=10, zealots={"<b>": 1})
    for shown in (society, hp.Run(society, seed=1), hp.simulate(society, steps=1, samples=1)):
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "'<b>" not in shown._repr_html_()
