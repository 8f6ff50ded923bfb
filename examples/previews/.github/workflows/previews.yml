# A preview for each open pull request, on the branch `preview-environments`.
name: Previews

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
  # Removes the previews that have expired.
  schedule:
    - cron: "17 * * * *"

permissions:
  contents: write
  pull-requests: write

# Only the runs of one pull request take turns, so that none brings its preview back after it closed.
concurrency:
  group: preview-${{ github.event.number || 'prune' }}
  cancel-in-progress: true

jobs:
  preview:
    # A fork's token cannot push.
    if: github.event_name == 'schedule' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/parbake@v0.1.0
        with:
          mode: preview
          environments: on-demand
          ttl: 72h
          params: tag=${{ github.event.pull_request.head.sha }}
