"""The tools for the images of django-filer. Import them only where it is installed."""
