# From the root of the checkout: docker build -f deploy/Dockerfile -t davit:0.2.0 .
FROM rust:1.96-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package davit \
    && target/release/davit build --profile guest --out /plugins \
        -p status -p networkpolicy -p application -p bootstrap -p openshift-legacy -p mirror -- --locked

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /plugins /usr/share/davit/plugins
COPY --from=build /src/target/release/davit /usr/local/bin/
ENV DAVIT_CACHE=/tmp/davit
USER 65532:65532
ENTRYPOINT ["davit"]
