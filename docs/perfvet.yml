# Copy to .github/workflows/perfvet.yml. It expects a tool line for perfvet in go.mod.
name: perfvet

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash # with pipefail, so that tee does not hide an exit status

jobs:
  lint:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go tool perfvet -sarif perfvet.sarif ./...
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('perfvet.sarif') != '' }}
        with:
          sarif_file: perfvet.sarif
          category: perfvet

  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go tool perfvet audit ./...

  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: PERFTEST_OUT="$RUNNER_TEMP/perftest" go test -count=1 ./...
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: perftest
          path: ${{ runner.temp }}/perftest

  compare:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          submodules: true
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      # HEAD is the pull request merged into its target, and HEAD^1 is the target.
      - run: >-
          go tool perfvet compare -shard "$SHARD" -markdown -o "$RUNNER_TEMP/compare" HEAD^1 ./...
          | tee -a "$GITHUB_STEP_SUMMARY"
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: compare-${{ matrix.shard }}
          path: ${{ runner.temp }}/compare
          if-no-files-found: ignore
