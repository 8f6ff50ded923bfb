# One image for the command line, the Argo CD sidecar and the controller.
FROM rust:1.95-alpine AS build
RUN apk add --no-cache build-base
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM alpine:3.22
# Argo CD requires uid 999 of a sidecar.
RUN apk add --no-cache ca-certificates git openssh-client \
    && adduser -S -u 999 -h /home/parbake parbake
COPY --from=build /source/target/release/parbake /usr/local/bin/parbake
COPY LICENSE /usr/share/licenses/parbake/LICENSE
# Only /tmp needs to be writable.
ENV XDG_CACHE_HOME=/tmp/cache
USER 999
ENTRYPOINT ["parbake"]
