import os

# Tests run side by side, and their arrays are too small to gain from threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# They start many processes, each of which would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import pytest
from hypothesis import settings

from nodehone.core.method import METHODS
from nodehone.data.download import download
from nodehone.data.source import SOURCES

from support import MIRROR

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """Whole runs take longest. Started last, they would leave the other workers idle."""
    items.sort(key=lambda item: item.path.parent.name not in ("operations", "study"))


@pytest.fixture(scope="session")
def mirror():
    """The folder of real graphs. CI must have it."""
    if not (MIRROR / "SHA256SUMS").exists():
        reason = f"no mirror of real graphs at {MIRROR}; set NODEHONE_DATA_MIRROR"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return str(MIRROR)


@pytest.fixture(scope="session")
def real_graph(mirror, tmp_path_factory):
    """Loads a data set of the mirror by name."""
    downloads = tmp_path_factory.mktemp("downloads")

    def load(name, **options):
        source = SOURCES.get(name)
        download(source.files, downloads, mirror)
        return source.load(downloads, **options)

    return load


@pytest.fixture
def fresh_registry(monkeypatch):
    """Forgets the methods that a test registers."""
    monkeypatch.setattr(METHODS, "_entries", METHODS.entries())
