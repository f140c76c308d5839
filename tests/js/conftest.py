import functools

import pytest

from .engines import CHROMIUM_NAMES, install_package, run_in_node


@pytest.fixture(scope="session")
def project(need, tmp_path_factory):
    """A folder in which the packed package is installed."""
    need("npm")
    install_package(folder := tmp_path_factory.mktemp("project"))
    return folder


@pytest.fixture
def node(project):
    return functools.partial(run_in_node, project)


@pytest.fixture
def chromium(need):
    return need(*CHROMIUM_NAMES)
