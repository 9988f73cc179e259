import pandas as pd

from hopinion.ties.field import as_source


def test_a_data_frame_is_a_matrix_with_names():
    names = ["Ann", "Bo", "Cy"]
    ties = as_source(pd.DataFrame([[0, 1, 0], [1, 0, 1], [0, 1, 0]], names, names)).build()
    assert (list(ties.labels), ties.degrees.tolist()) == (names, [1, 2, 1])
