# Checks pull requests and publishes on merge. Copy it to .github/workflows/, and set these repository variables:
#   PCS_LIFECYCLE_GIT   the git URL of pcs-lifecycle
#   PCS_LIFECYCLE_REV   the commit to install
#   STACK_TEMPLATE      the path of the outermost template that you deploy
#   PUBLISH_ROLE_ARN    a role that trusts this repository's main branch; docs/pipelines.md has its policy
#   AWS_REGION          the bucket's Region
name: Boot scripts

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  TOOL_GIT: ${{ vars.PCS_LIFECYCLE_GIT }}
  TOOL_REV: ${{ vars.PCS_LIFECYCLE_REV }}

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/pcs-lifecycle
          key: pcs-lifecycle-${{ vars.PCS_LIFECYCLE_REV }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$TOOL_GIT" --rev "$TOOL_REV" --bin pcs-lifecycle
      - run: pcs-lifecycle check --format github
      - if: github.event_name == 'pull_request'
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
          persist-credentials: false
      - name: Say what the change would do to running nodes
        if: github.event_name == 'pull_request' && vars.STACK_TEMPLATE != ''
        env:
          TEMPLATE: ${{ vars.STACK_TEMPLATE }}
        # Add --parameters with the stack's values, or the defaults are compared.
        # Status 1 is a drain, which the reviewers may want. Remove the `||` to make it fail the job.
        run: |
          # Inside the workspace, a base that has no manifest would find the pull request's.
          mv .base "$RUNNER_TEMP/base"
          pcs-lifecycle diff "$RUNNER_TEMP/base/$TEMPLATE" "$TEMPLATE" --format markdown >>"$GITHUB_STEP_SUMMARY" ||
            [ $? -eq 1 ]

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-24.04
    # Two publishers at once are safe, but one of them would fail.
    concurrency:
      group: publish
      cancel-in-progress: false
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/pcs-lifecycle
          key: pcs-lifecycle-${{ vars.PCS_LIFECYCLE_REV }}
          fail-on-cache-miss: true
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PUBLISH_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - run: pcs-lifecycle publish
