site_name: Hewer
site_description: Build and compare hierarchical Minecraft agents, on a fast simulator
use_directory_urls: false  # so that site/index.html works when it is opened as a file
exclude_docs: |
  /tools/
  /__init__.py
  /__pycache__/
hooks: [docs/tools/hooks.py]
watch: [hewer]
extra_css: [site.css]

nav:
  - Start:
      - Home: index.md
      - Install: install.md
      - Tutorial: tutorial.md
      - Concepts: concepts.md
  - How to:
      - Benchmark your model: benchmark-your-model.md
      - Reinforcement learning: rl.md
      - Add a task: how-to/task.md
      - Add an option: how-to/option.md
      - Write a planner: how-to/planner.md
      - Write a controller: how-to/controller.md
      - Train a controller: how-to/train-a-controller.md
      - Add a block: how-to/block.md
      - Debug an agent: how-to/debug.md
      - Load results: how-to/results.md
  - Topics:
      - Environments: envs.md
      - Set-ups for learners: learners.md
      - The Achievements benchmark: achievements.md
      - Looks: looks.md
      - Tasks as data: tasks.md
      - Goals in words: goals.md
      - The benchmark suite: suite.md
      - The suite's tasks: gallery.md
      - Agents: agents.md
      - Options: options.md
      - Language models: language.md
      - The text interface: text.md
      - MCP, Inspect and TRL: harnesses.md
      - Visual policies: visual.md
      - Lifelong learning: lifelong.md
      - Teams: team.md
      - Runs: runs.md
      - Reports: reports.md
      - Studies: studies.md
      - Attribution: attribution.md
      - The real game: backends.md
  - Measurements:
      - Results: results.md
      - Speed: speed.md
      - Fidelity: fidelity.md
  - Reference:
      - Commands: commands.md
      - Config files: reference/config.md
      - Settings of parts: reference/settings.md
      - Options: reference/options.md
      - Python API: reference/api.md
      - File formats: formats.md
  - Project:
      - Architecture: architecture.md
      - The renderer: renderer.md
      - Contributing: source/CONTRIBUTING.md
      - Changelog: source/CHANGELOG.md

theme:
  name: material
  font: false
  icon: {logo: material/pickaxe}
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.top, toc.follow]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # A heading gets the anchor that a code host gives it.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            docstring_options: {warnings: false, returns_multiple_items: false, returns_named_value: false}
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
