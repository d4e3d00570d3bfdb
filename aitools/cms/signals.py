from django.dispatch import Signal

# Receivers return a ContentKind class, or a list of them.
register_content_kinds = Signal()

# Receivers return a PluginAdapter, or a list of them.
register_plugin_adapters = Signal()
