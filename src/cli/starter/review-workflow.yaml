name: parbake
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  render:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # Replace OWNER with the owner of the parbake repository that you use.
      - uses: OWNER/parbake@vVERSION
        with:
          mode: diff
