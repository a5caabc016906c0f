# The builder needs Rust and a C compiler for glibc, whose string functions are faster than musl's.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-slim
# The program is linked statically, so this need only have BusyBox.
ARG RUNTIME_IMAGE=docker.io/library/busybox:1.37

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
# Packed relocations are fewer pages to read at every start.
RUN cargo build --release --locked --bin cinnabar --target host-tuple \
        --config 'build.rustflags = ["-C", "target-feature=+crt-static"]' \
        --config 'build.rustflags = ["-C", "link-arg=-Wl,-z,pack-relative-relocs"]' \
        --config 'profile.release.strip = true' \
    && mv target/*/release/cinnabar /cinnabar \
    && rm -r target

FROM ${RUNTIME_IMAGE}
COPY --from=build /cinnabar /usr/local/bin/
COPY container/docker-entrypoint.sh container/health-check /usr/local/bin/
RUN ln -s cinnabar /usr/local/bin/redis-server \
    && ln -s cinnabar /usr/local/bin/redis-cli \
    && echo 'redis:x:999:999::/data:/bin/false' >> /etc/passwd \
    && echo 'redis:x:999:' >> /etc/group \
    && mkdir /data \
    && chown 999:999 /data

# Who can reach a container is decided by its network and published ports.
ENV CINNABAR_PROTECTED_MODE=no
# For the health check. This directory is writable even if the root is not.
ENV CINNABAR_PORTFILE=/dev/shm/cinnabar.port

WORKDIR /data
EXPOSE 6379
HEALTHCHECK --interval=2s --timeout=5s --start-period=10m --retries=5 CMD ["health-check"]
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["redis-server"]
