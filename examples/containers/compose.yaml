# docker compose up --wait
services:
  redis:
    image: cinnabar
    build: ../..
    command: --maxmemory 256mb --notify-keyspace-events Egx
    ports:
      - 127.0.0.1:6379:6379
    volumes:
      - data:/data
    labels:
      # Spring Boot otherwise knows Redis only by the image's name.
      org.springframework.boot.service-connection: redis

volumes:
  data:
