FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
# The build embeds the web console, which needs Node.js and npm.
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH SIMPOLL_CONSOLE=require
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path crates/simpoll --root /built

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/simpoll simpoll \
    && install -d -o simpoll -g simpoll -m 0700 /var/lib/simpoll
COPY --from=build /built/bin/simpoll /usr/local/bin/simpoll
ENV SIMPOLL_LISTEN=0.0.0.0:8080 SIMPOLL_DATA_DIR=/var/lib/simpoll
USER 10001:10001
WORKDIR /var/lib/simpoll
VOLUME /var/lib/simpoll
EXPOSE 8080
HEALTHCHECK --interval=10s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["simpoll"]
CMD ["serve"]
