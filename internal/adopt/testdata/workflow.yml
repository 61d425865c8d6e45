# Runs perfvet on the module, and on the nested one that holds its performance tests.
name: perfvet

on:
  pull_request:
  push:
    branches: ["main"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash # with pipefail, so that tee does not hide an exit status

env:
  PERFVET_DIR: "../perfvet" # where the nested go.mod expects perfvet's source
  PERFVET_URL: "https://example.com/perfvet.git"
  PERFVET_COMMIT: "0123456789abcdef0123456789abcdef01234567"

jobs:
  lint:
    permissions:
      actions: read
      contents: read
      security-events: write
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        module: ["my lib", "my lib/perf"]
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-go@v6
        with:
          go-version-file: "my lib/perf/go.mod"
          cache-dependency-path: "my lib/perf/go.sum"
      - name: Install perfvet
        run: |
          if [ ! -e "$PERFVET_DIR/go.mod" ]; then
            mkdir -p "$PERFVET_DIR" || sudo install -d -o "$USER" "$PERFVET_DIR"
            git clone "${PERFVET_URL:?set the repository variable PERFVET_URL}" "$PERFVET_DIR"
            git -C "$PERFVET_DIR" checkout --detach "$PERFVET_COMMIT"
          fi
          GOWORK=off go -C "$PERFVET_DIR" install ./cmd/perfvet
      - run: perfvet -sarif perfvet.sarif ./...
        working-directory: ${{ matrix.module }}
      # Remove this step if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles(format('{0}/perfvet.sarif', matrix.module)) != '' }}
        with:
          sarif_file: ${{ matrix.module }}/perfvet.sarif
          category: perfvet/${{ matrix.module }}

  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        module: ["my lib", "my lib/perf"]
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-go@v6
        with:
          go-version-file: "my lib/perf/go.mod"
          cache-dependency-path: "my lib/perf/go.sum"
      - name: Install perfvet
        run: |
          if [ ! -e "$PERFVET_DIR/go.mod" ]; then
            mkdir -p "$PERFVET_DIR" || sudo install -d -o "$USER" "$PERFVET_DIR"
            git clone "${PERFVET_URL:?set the repository variable PERFVET_URL}" "$PERFVET_DIR"
            git -C "$PERFVET_DIR" checkout --detach "$PERFVET_COMMIT"
          fi
          GOWORK=off go -C "$PERFVET_DIR" install ./cmd/perfvet
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: PERFTEST_OUT="$RUNNER_TEMP/perftest" go test -count=1 ./...
        working-directory: ${{ matrix.module }}
      - run: perfvet audit ./...
        if: ${{ !cancelled() }}
        working-directory: ${{ matrix.module }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: perftest-${{ strategy.job-index }}
          path: ${{ runner.temp }}/perftest
          if-no-files-found: ignore

  compare:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        module: ["my lib", "my lib/perf"]
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          submodules: true
      - uses: actions/setup-go@v6
        with:
          go-version-file: "my lib/perf/go.mod"
          cache-dependency-path: "my lib/perf/go.sum"
      - name: Install perfvet
        run: |
          if [ ! -e "$PERFVET_DIR/go.mod" ]; then
            mkdir -p "$PERFVET_DIR" || sudo install -d -o "$USER" "$PERFVET_DIR"
            git clone "${PERFVET_URL:?set the repository variable PERFVET_URL}" "$PERFVET_DIR"
            git -C "$PERFVET_DIR" checkout --detach "$PERFVET_COMMIT"
          fi
          GOWORK=off go -C "$PERFVET_DIR" install ./cmd/perfvet
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      # HEAD is the pull request merged into its target, and HEAD^1 is the target.
      - name: Compare
        run: |
          git rev-parse --verify HEAD^1
          if ! git grep -q '^func Benchmark' HEAD^1 -- '*_test.go' ':!vendor' ":!${NESTED##*/}"; then
            echo "The target has no benchmark in this module, so there is nothing to compare." | tee -a "$GITHUB_STEP_SUMMARY"
            exit 0
          fi
          perfvet compare -markdown -o "$RUNNER_TEMP/compare" HEAD^1 ./... | tee -a "$GITHUB_STEP_SUMMARY"
        working-directory: ${{ matrix.module }}
        env:
          NESTED: "my lib/perf"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: compare-${{ strategy.job-index }}
          path: ${{ runner.temp }}/compare
          if-no-files-found: ignore
