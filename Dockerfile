FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --workspace --bin fairway --bin fairway-dashboard --bin fairway-watcher

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/fairway /src/target/release/fairway-dashboard /src/target/release/fairway-watcher /usr/local/bin/
USER 1000:1000
WORKDIR /project
CMD ["fairway", "--help"]
