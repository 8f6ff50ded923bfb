# Spreads a large project over four jobs. They push to the same branches; one that loses a race retries.
name: Sharded render

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: sharded-${{ github.ref }}

jobs:
  diff:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/parbake@v0.1.0
        with:
          mode: diff
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}

  commit:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/parbake@v0.1.0
        with:
          mode: commit
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
