name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test runs an earlier release
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Allow the user namespaces that the vendors' sandboxes need
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test INSTALL_UNASKED=yes
