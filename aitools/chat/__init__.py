"""The chat widget's server side: views on the admin site that answer with HTML in JSON."""
