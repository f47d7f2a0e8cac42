"""Every suite, in the order of a full run. Each is one module here and a file of harness/bench."""

from . import batch, kernels, methods, model, model_modexp, modexp, papers, rsa, setup, timing

_MODULES = (kernels, papers, methods, modexp, setup, rsa, batch, timing, model, model_modexp)

SUITES = {module.SUITE.name: module.SUITE for module in _MODULES}
