# Copy to .github/workflows/plans.yml. It checks the plans in plans/ and shows the report on the run's page.
# Set the repository variable MESHPLAN to the URL of a wheel that `./dev wheel` built, or to git+URL@TAG, which pip
# builds once and then finds in its cache.
name: Capacity plans
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    env:
      MESHPLAN: ${{ vars.MESHPLAN }}
    steps:
      - uses: actions/checkout@v4

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - uses: actions/cache@v4
        with:
          path: .meshplan
          key: meshplan-${{ vars.MESHPLAN }}

      - name: Install meshplan
        run: |
          [ -d .meshplan ] || pip wheel --wheel-dir .meshplan "${MESHPLAN:?}"
          pip install .meshplan/*.whl

      - name: Check the plans
        shell: bash # with pipefail, so that tee does not hide a failure
        run: |
          plan check plans --junit plans.xml --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: plans
          path: plans.xml
