"""The standard networks. Each is a recipe whose parameters can be swept; its people are 0..k-1."""

from hopinion.ties.generators.base import Generator
from hopinion.ties.generators.drawn import BarabasiAlbert, Communities, ErdosRenyi, RandomRegular, SmallWorld
from hopinion.ties.generators.fixed import Complete, Lattice, Ring, Star

GENERATORS: dict[str, type[Generator]] = {
    generator.kind: generator
    for generator in (
        Complete,
        Ring,
        Star,
        Lattice,
        RandomRegular,
        ErdosRenyi,
        BarabasiAlbert,
        SmallWorld,
        Communities,
    )
}
