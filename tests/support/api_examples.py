"""Small tables and networks for the tests of the Python API and the command line."""

import numpy as np
import pandas as pd

import mdlstudy

from support.examples import HBJ_ROWS

HBJ_FRAME = pd.DataFrame(HBJ_ROWS, columns=[*"HBJ"]).astype(str)


def create_single_variable_network(**probability_by_state):
    """Create the network whose only variable is `x`."""
    table = np.array([[*probability_by_state.values()]])
    return mdlstudy.Network(("x",), (tuple(probability_by_state),), ((),), (table,))


def create_indicator_network(states, name="x"):
    """Create a network in which `name` is uniform over `states`, and `y` is "#" and its code."""
    state_count = len(states)
    tables = (np.full((1, state_count), 1 / state_count), np.eye(state_count))
    indicator_states = tuple(f"#{code}" for code in range(state_count))
    return mdlstudy.Network((name, "y"), (tuple(states), indicator_states), ((), (0,)), tables)


def decode_indicator(predictions):
    """Return the code that x was read as, or None, from the `predictions` of an indicator."""
    probabilities = predictions.iloc[:, 1:].to_numpy()
    return [int(row.argmax()) if row.max() == 1 else None for row in probabilities]


def write_model(model, filename="model.json"):
    """Write `model` to the working directory, and return `filename`."""
    mdlstudy.write_network(model, filename)
    return filename
