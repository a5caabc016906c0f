name: Test
on: push

jobs:
  test:
    runs-on: ubuntu-latest
    services:
      redis:
        # Where you have pushed the image.
        image: registry.example.com/cinnabar
        ports:
          - 6379:6379
        env:
          # Keep nothing on disk, and let tests move the clock.
          CINNABAR_SAVE: ""
          CINNABAR_ENABLE_DEBUG_COMMAND: "yes"
    steps:
      - uses: actions/checkout@v5
      - run: ./mvnw verify
        env:
          SPRING_DATA_REDIS_URL: redis://localhost:6379
