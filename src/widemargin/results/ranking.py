"""What `explain` found."""

import pandas as pd

from widemargin.display import Displayed


class Ranking(Displayed, pd.DataFrame):
    """A DataFrame that also has a `report`, and a plot in a notebook. Its parts are plain ones."""
