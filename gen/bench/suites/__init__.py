"""Every suite, in the order of a full run. Each is one module here and a file of harness/bench."""

from . import kernels, model, papers

SUITES = {module.SUITE.name: module.SUITE for module in (kernels, papers, model)}
