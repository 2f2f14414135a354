name: nightkeep
description: Refuse pushes and pull requests that lose or pollute an agent's memory. Check out with fetch-depth 0.

inputs:
  range:
    description: The commits to check, as A..B. By default, those of the push or pull request.
    default: ""
  working-directory:
    description: Where the repository is checked out.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install nightkeep
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/nightkeep"
        "$RUNNER_TEMP/nightkeep/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Fetch the tip that a force push replaced
      if: github.event.forced
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BEFORE: ${{ github.event.before }}
      run: git fetch origin "$BEFORE"
    - name: Check memory
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RANGE: ${{ inputs.range }}
      run: |
        if [ -n "$RANGE" ]; then scope="--range=$RANGE"; else scope=--ci; fi
        "$RUNNER_TEMP/nightkeep/bin/nightkeep" check "$scope" --format github
