FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --workspace --bin fairway --bin fairway-dashboard --bin fairway-watcher

FROM debian:bookworm-slim
# The watcher asks git what has landed. Monitors are often scripts around curl.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/fairway /src/target/release/fairway-dashboard /src/target/release/fairway-watcher /usr/local/bin/
USER 1000:1000
WORKDIR /project
CMD ["fairway", "--help"]
