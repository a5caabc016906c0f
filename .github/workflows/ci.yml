name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup default 1.95
      - run: .ci/run

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: docker build --tag cinnabar .
      - run: docker compose --file examples/containers/compose.yaml up --wait
      - run: docker compose --file examples/containers/compose.yaml exec -T redis redis-cli -e ping
