site_name: qwd
strict: true
theme: readthedocs
site_dir: build/site
use_directory_urls: false  # so that links work when the pages are opened from disk
extra_css: [site.css]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - Guides:
      - guides/choose-a-generator.md
      - guides/audit-a-data-set.md
      - guides/training-loop.md
      - guides/exact-distance.md
      - guides/duality.md
      - guides/demo-gan.md
  - Reference:
      - reference/inputs.md
      - reference/running.md
      - reference/certificates.md
      - reference/problem-files.md
      - reference/runs.md
      - reference/quaternions.md
      - reference/layers.md
      - reference/api.md
  - Method:
      - method/comparison.md
      - method/copies.md
      - method/solver.md
      - method/theory.md
  - Project:
      - measurements.md
      - CHANGELOG.md
      - architecture.md
hooks: [docs/root_pages.py]
exclude_docs: "*.py"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/fence_examples.py]
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            inherited_members: true
            members_order: source
            filters: ["!^_"]
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
