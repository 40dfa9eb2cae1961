import copy
import pickle

import pytest

from widemargin import SVC, OneClassSVM, SeriesSVR, TunedSVC
from widemargin.engine import pickling
from widemargin.model import Model
from widemargin.preparation import Preparation

HOLDERS = [SVC(C=2), OneClassSVM(), TunedSVC(), SeriesSVR(), Preparation(), Model(None, None)]


class OfALaterRelease:
    def __reduce__(self):
        return getattr, (int, "nothing that this release has")


@pytest.mark.parametrize("holder", HOLDERS, ids=lambda holder: type(holder).__name__)
def test_the_version_leaves_no_trace(holder):
    for twin in pickle.loads(pickle.dumps(holder)), copy.copy(holder), copy.deepcopy(holder):
        assert type(twin) is type(holder)
        assert vars(twin) == vars(holder)


@pytest.mark.parametrize("holder", HOLDERS, ids=lambda holder: type(holder).__name__)
def test_a_newer_pickle_is_refused_before_its_contents_are_built(holder, monkeypatch):
    holder = copy.copy(holder)
    holder.part_ = OfALaterRelease()
    with monkeypatch.context() as later:
        later.setattr(pickling, "VERSION", pickling.VERSION + 1)
        newer = pickle.dumps(holder)
    with pytest.raises(ValueError, match=r"pickle has version \d+, newer.*upgrade widemargin"):
        pickle.loads(newer)
