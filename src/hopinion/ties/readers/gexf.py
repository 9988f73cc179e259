"""GEXF, the format of Gephi."""

import io
from xml.etree import ElementTree

from hopinion.ties.assemble import RawTies
from hopinion.ties.readers.options import FileOptions
from hopinion.ties.readers.records import label_by, list_attributed, parse_xml
from hopinion.ties.readers.text import parsing


def list_gexf(content: bytes, options: FileOptions) -> RawTies:
    """People keep their labels if each has a different one, and else their ids."""
    import networkx as nx

    with parsing(options.path.name, "GEXF"):
        root = parse_xml(content)
        root.attrib = {"xmlns": "http://www.gexf.net/1.2draft"}
        (graph,) = root.findall("graph")
        # NetworkX refuses mixed directions and some forms of time, so it gets arcs, and times as text.
        usual, stated = graph.get("defaultedgetype", "undirected"), []
        graph.attrib = {"defaultedgetype": "directed", "timeformat": "string"}
        for place, edge in enumerate(graph.iter("edge")):
            stated.append((edge.attrib.pop("type", usual) != "directed", edge.get("kind")))
            edge.set("id", str(place))
        for declared in graph.iter("attribute"):
            if declared.get("type") not in ("integer", "long", "float", "double", "boolean"):
                declared.set("type", "string")
        arcs = nx.read_gexf(io.BytesIO(ElementTree.tostring(root)))
        nodes = {node: arcs.graph.get("node_default", {}) | data for node, data in arcs.nodes(data=True)}
        edges = [(u, v, arcs.graph["edge_default"] | data) for u, v, data in arcs.edges(data=True)]
        mutual = []
        for _, _, data in edges:
            both_ways, kind = stated[int(data.pop("id"))]
            mutual.append(both_ways)
            data.update({"relation": kind} if kind else {})
    return label_by(list_attributed(nodes, edges, mutual, options), options.label)
