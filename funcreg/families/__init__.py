"""A file for each likelihood. funcreg/options/scalars.py lists them, so that --help need not import them."""

from importlib import import_module

from funcreg.families.family import Family
from funcreg.options.scalars import FAMILIES


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise ValueError(f"there is no family '{name}'")
    return import_module(f"funcreg.families.{name.replace('-', '_')}").FAMILY
