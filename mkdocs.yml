site_name: Kindling
site_dir: build/manual
theme:
  name: mkdocs
  color_mode: auto
  user_color_mode_toggle: true
  # It would come from a CDN.
  highlightjs: false
plugins:
  - search
  - kindling
