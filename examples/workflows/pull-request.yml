# For output that is committed beside its sources.
name: Manifests

on:
  pull_request:
  # Two pull requests can each be up to date, and stale once both are merged.
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

# An older run must not overwrite a newer comment.
concurrency:
  group: manifests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  manifests:
    runs-on: ubuntu-latest
    steps:
      # With no `ref`, this is the result of merging the pull request.
      - uses: actions/checkout@v5
      - if: github.event_name == 'pull_request'
        uses: OWNER/parbake@v0.1.0
        with:
          mode: diff
      - uses: OWNER/parbake@v0.1.0
        with:
          mode: check
