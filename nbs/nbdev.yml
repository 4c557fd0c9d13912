project:
  output-dir: _docs

website:
  title: "mosaicdev"
  site-url: "/"
  description: "Read the history of cell lineages from somatic mutations"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
