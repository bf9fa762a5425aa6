"""The `kindling` command: serves, runs, builds and checks with the site that it carries."""
