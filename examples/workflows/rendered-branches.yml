# For output that is kept on a branch for each environment.
name: Rendered branches

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# One run at a time, since a render that is overtaken by a newer one fails.
concurrency: rendered-${{ github.ref }}

jobs:
  diff:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/parbake@v0.1.0
        with:
          mode: diff

  commit:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/parbake@v0.1.0
        with:
          mode: commit
          branch: rendered/{env}
