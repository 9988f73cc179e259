"""One Hopfield network: learning rules, recall, annealing, experiments and pictures as patterns."""

from hopinion.hopfield.experiment import Retrieval
from hopinion.hopfield.homework import damage
from hopinion.hopfield.images import letters, read_image, read_images
from hopinion.hopfield.network import Hopfield
from hopinion.hopfield.results import Recall

__all__ = ["Hopfield", "Recall", "Retrieval", "damage", "letters", "read_image", "read_images"]
