"""What a tool is: its base class, context, changes, schema checks and registry."""
