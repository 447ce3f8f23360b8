"""The package is described in pyproject.toml; this file serves tools that expect a setup.py."""

from setuptools import setup

setup()
