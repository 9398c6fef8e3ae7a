"""The toolchain, compiling, sampling and diagnostics: the only code that knows cmdstanpy."""
