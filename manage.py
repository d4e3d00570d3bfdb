#!/usr/bin/env python
"""Runs management commands on the example site."""

import os
import warnings

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "demo.settings")
    # The admin of djangocms-stories looks the site up while it is imported.
    warnings.filterwarnings("ignore", "Accessing the database during app initialization")
    execute_from_command_line()
