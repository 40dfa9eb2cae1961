"""What `explain` found."""

import pandas as pd

from widemargin.display import Displayed


class Ranking(Displayed, pd.DataFrame):
    """A DataFrame that also has a `report`, and a plot in a notebook. Its parts are plain ones."""

    def _repr_html_(self) -> str:
        if {"name", "importance", "spread"} <= {*self.columns}:
            return super()._repr_html_()
        return pd.DataFrame._repr_html_(self)  # its columns were changed in place
