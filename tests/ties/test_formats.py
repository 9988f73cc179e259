import gzip

import networkx as nx
import pytest

import hopinion as hp

GML = """Creator "someone"
# a comment
graph [
  directed 1
  node [ id 1 label "Zoë" value 0 ]
  node [ id 2 label "Ann Lee" value 1 ]
  node [ id 5 label "alone" value 1 ]
  edge [ source 1 target 2 value 2.5 ]
  edge [ source 1 target 2 value 2.5 ]
  edge [ source 2 target 2 value 1 ]
]
"""
PAJEK = """% a comment
*Network friends
*Vertices 4
1 "O'Neil" 0.1 0.2
2 "Ann Lee"
3 Bo
*Arcs
1 2 3
*EDGES
2 3 c Blue
*Arcslist
4 1 3
"""
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>4</default></key>
<key id="n" for="node" attr.name="name" attr.type="string"/>
<graph edgedefault="undirected">
<node id="n0"><data key="n">Zoë</data></node><node id="n1"><data key="n">&lt;b&gt;</data></node>
<edge source="n0" target="n1"/><edge source="n1" target="n0"/></graph></graphml>
"""


@pytest.fixture
def read(tmp_path):
    def call(name, text, **options):
        content = ("\ufeff" + text.replace("\n", "\r\n")).encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return hp.ties.read(tmp_path / name, **options)

    return call


def arcs(ties):
    return set(ties.to_networkx().edges(data="weight"))


def test_gml_with_repeated_arcs(read):
    ties = read("blogs.GML.gz", GML)
    assert arcs(ties) == {("Zoë", "Ann Lee", 2.5)}
    assert ties.report()["dropped"] == {"self-loops": 1, "repeats": 1}
    assert dict(ties.to_networkx().nodes(data="value")) == {"Zoë": 0, "Ann Lee": 1, "alone": 1}
    assert arcs(read("blogs.gml", GML, reverse=True, label="id")) == {(2, 1, 2.5)}
    assert read("blogs.gml", GML, directed=False).degrees.tolist() == [1, 1, 0]


def test_people_who_share_a_label_are_not_merged(read):
    assert read("blogs.gml", GML.replace("alone", "Zoë")).labels == (1, 2, 5)
    with pytest.raises(hp.InputError, match="'value' does not give each person a label of their own"):
        read("blogs.gml", GML, label="value")


def test_pajek_with_several_sections(read):
    both_ways = {("Ann Lee", "Bo", 1), ("Bo", "Ann Lee", 1)}
    assert (
        arcs(read("a.net", PAJEK))
        == {("O'Neil", "Ann Lee", 3), ("4", "O'Neil", 1), ("4", "Bo", 1)} | both_ways
    )
    assert arcs(read("a.net", "*Vertices 2\n*Matrix\n0 2\n0 0\n")) == {(1, 2, 2)}


def test_graphml_with_a_default_weight(read):
    assert arcs(read("a.graphml", GRAPHML)) == {("n0", "n1", 4)}
    assert arcs(read("a.txt", GRAPHML, format="graphml", label="name")) == {("<b>", "Zoë", 4)}


@pytest.mark.parametrize(
    ("name", "write"), [("a.gml", nx.write_gml), ("a.graphml", nx.write_graphml), ("a.net", nx.write_pajek)]
)
@pytest.mark.parametrize(
    "graph", [nx.karate_club_graph(), nx.les_miserables_graph(), nx.gn_graph(12, seed=1)]
)
def test_every_format_gives_the_same_ties(tmp_path, name, write, graph):
    write(graph, tmp_path / name)
    assert hp.ties.read(tmp_path / name) == hp.ties.from_networkx(graph)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gml", GML[:-20], "not valid GML"),
        ("a.graphml", GRAPHML[:-20], "not valid GraphML"),
        ("a.net", PAJEK.replace("1 2 3", "1 9 3"), "line 8: there is no vertex 9"),
        ("a.net", PAJEK.replace("1 2 3", "1 2 much"), "line 8: the weight 'much' is not a number"),
        ("a.net", "1 2\n", "no people"),
        ("a.net", "*Vertices 99999999999999\n", "of memory"),
    ],
)
def test_a_damaged_file(read, name, text, message):
    with pytest.raises(hp.InputError, match=message):
        read(name, text)
