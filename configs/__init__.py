"""The bundled platforms, one YAML file for each family."""
