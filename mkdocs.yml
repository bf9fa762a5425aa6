site_name: Kindling
site_dir: build/manual
theme:
  name: material
  # They would come from another host.
  font: false
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: deep orange }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: deep orange }
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
plugins:
  - search
  - kindling
