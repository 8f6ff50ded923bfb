name: parbake
description: Check, diff, commit or preview the Kubernetes manifests that parbake renders
branding:
  icon: layers
  color: orange

inputs:
  mode:
    description: "`check`, `diff`, `commit` or `preview`"
    default: check
  project:
    description: The project directory
    default: .
  environments:
    description: Only these environments, separated by white space
    default: ""
  bundles:
    description: Only these bundles, or these units of a Flux or Argo CD repository, separated by white space
    default: ""
  shard:
    description: Only every Nth unit from the Ith, written `I/N`
    default: ""
  params:
    description: Parameters, one `NAME=VALUE` a line
    default: ""
  args:
    description: Further flags for parbake, such as `--offline` or `--warnings deny`. Quotes group words, and nothing is expanded.
    default: ""
  base:
    description: For `diff`, the revision to compare with. By default the pull request's base, else the output on disk.
    default: ""
  comment:
    description: For `diff` and `preview`, whether to keep a comment on the pull request
    default: "true"
  token:
    description: For `diff` and `preview`, the token that writes the comment
    default: ${{ github.token }}
  branch:
    description: >-
      For `commit`, the branch, by default the project's `deploy.branch`, else `rendered/{env}`.
      With `{env}`, there is one for each environment.
      For `preview`, by default `preview-environments`.
    default: ""
  push:
    description: For `commit` and `preview`, whether to push
    default: "true"
  name:
    description: For `preview`, its name. By default `pr-` and the pull request's number, else the branch.
    default: ""
  ttl:
    description: For `preview`, the time to live of a new one, such as `72h`. By default 24 hours.
    default: ""
  binary:
    description: A parbake binary to use, instead of downloading or building one
    default: ""

outputs:
  differs:
    description: "`true` if files are out of date, resources differ or a commit was made, else `false`"
    value: ${{ steps.run.outputs.differs }}
  exit-code:
    description: parbake's exit code
    value: ${{ steps.run.outputs.exit-code }}
  added:
    description: For `diff`, the number of resources added
    value: ${{ steps.run.outputs.added }}
  changed:
    description: For `diff`, the number of resources changed
    value: ${{ steps.run.outputs.changed }}
  removed:
    description: For `diff`, the number of resources removed
    value: ${{ steps.run.outputs.removed }}
  diff:
    description: For `diff`, the path of the diff as JSON
    value: ${{ steps.run.outputs.diff }}
  commits:
    description: For `commit` and `preview`, a JSON object from each changed branch to its new commit
    value: ${{ steps.run.outputs.commits }}
  preview:
    description: For `preview`, the name of the one that is up, as a DNS label
    value: ${{ steps.run.outputs.preview }}
  expires:
    description: For `preview`, when the one that is up expires
    value: ${{ steps.run.outputs.expires }}
  report:
    description: The path of the JSON report
    value: ${{ steps.run.outputs.report }}
  binary:
    description: The path of the parbake binary, for later steps
    value: ${{ steps.find.outputs.binary }}

# An expression is pasted into a script before the shell reads it, so inputs travel only through `env`.
runs:
  using: composite
  steps:
    - id: find
      name: Find parbake
      shell: bash
      run: python3 -B "$GITHUB_ACTION_PATH/action/install.py"
      env:
        PARBAKE_ACTION_BINARY: ${{ inputs.binary }}
        PARBAKE_ACTION_REPOSITORY: ${{ github.action_repository }}
        PARBAKE_ACTION_REF: ${{ github.action_ref }}

    - id: cache
      name: Restore an earlier build
      if: steps.find.outputs.build-key != ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.find.outputs.build-key }}
        path: ${{ steps.find.outputs.binary }}

    - name: Build parbake
      if: steps.find.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && cargo install --locked --force --path . --root "$ROOT" --target-dir "$ROOT/target"
      env:
        ROOT: ${{ steps.find.outputs.build-root }}

    # Saved at once: the usual save at the end of a job is skipped when a check fails.
    - name: Keep the build
      if: steps.find.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.find.outputs.build-key }}
        path: ${{ steps.find.outputs.binary }}

    - id: run
      name: Run parbake
      shell: bash
      run: python3 -B "$GITHUB_ACTION_PATH/action/run.py"
      env:
        PARBAKE_ACTION_BINARY: ${{ steps.find.outputs.binary }}
        PARBAKE_ACTION_MODE: ${{ inputs.mode }}
        PARBAKE_ACTION_PROJECT: ${{ inputs.project }}
        PARBAKE_ACTION_ENVIRONMENTS: ${{ inputs.environments }}
        PARBAKE_ACTION_BUNDLES: ${{ inputs.bundles }}
        PARBAKE_ACTION_SHARD: ${{ inputs.shard }}
        PARBAKE_ACTION_PARAMS: ${{ inputs.params }}
        PARBAKE_ACTION_ARGS: ${{ inputs.args }}
        PARBAKE_ACTION_BASE: ${{ inputs.base }}
        PARBAKE_ACTION_COMMENT: ${{ inputs.comment }}
        PARBAKE_ACTION_TOKEN: ${{ inputs.token }}
        PARBAKE_ACTION_BRANCH: ${{ inputs.branch }}
        PARBAKE_ACTION_PUSH: ${{ inputs.push }}
        PARBAKE_ACTION_NAME: ${{ inputs.name }}
        PARBAKE_ACTION_TTL: ${{ inputs.ttl }}
