# Each hook always runs, on the whole project: pre-commit passes a hook no deleted files, so a `files` pattern
# would skip a commit that only deletes a source. For a project in a subdirectory, set `args: [DIRECTORY]`.

- id: parbake-check
  name: parbake check
  description: Fails unless the staged output is the render of the staged sources. Uses the parbake on PATH.
  entry: parbake check --staged
  language: system
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: parbake-render
  name: parbake render
  description: Renders, and fails until the result is staged. Uses the parbake on PATH.
  entry: parbake render --check-staged
  language: system
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: parbake-validate
  name: parbake validate
  description: Fails unless the staged sources render and are valid. Needs no output. Uses the parbake on PATH.
  entry: parbake check --staged --validate-only
  language: system
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: parbake-check-rust
  name: parbake check
  description: Fails unless the staged output is the render of the staged sources. Builds parbake with Cargo.
  entry: parbake check --staged
  language: rust
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: parbake-render-rust
  name: parbake render
  description: Renders, and fails until the result is staged. Builds parbake with Cargo.
  entry: parbake render --check-staged
  language: rust
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
