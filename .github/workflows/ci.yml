name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the oldest supported Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      # scripts/tools installs the real tools with it.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          key: test-${{ hashFiles('Cargo.toml', 'Cargo.lock', 'scripts/tools', 'scripts/lint') }}
          path: |
            ~/.cargo/registry
            target
      - name: Let the action's tests make a network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag parbake .
      - name: Render as the Argo CD sidecar would
        run: |
          docker run --rm --read-only --tmpfs /tmp --volume "$PWD/examples/previews:/project:ro" \
            --workdir /project/bundles/search-ranking parbake argocd generate
