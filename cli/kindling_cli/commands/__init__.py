"""One module for each subcommand: `configure` declares its arguments, and `main` returns its exit status."""
