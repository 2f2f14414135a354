      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install nightkeep
        env:
          SOURCE: @SOURCE@
        run: python -m pip install "${SOURCE:?Set the repository variable NIGHTKEEP_SOURCE to git+URL}"
