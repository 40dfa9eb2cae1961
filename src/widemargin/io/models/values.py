"""Where the first release's pickles look for `NotSaved`."""

from widemargin.lazy import offering

__getattr__ = offering(__name__, {"NotSaved": "widemargin.exchange.schema"})
