# Untested: no container engine has built this file. docs/install.md says what is checked.
#   docker build --build-arg VERSION=v1.0.0 --tag windrow .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
# The image holds what the release's archive does, so the binary is the same and the licences come along.
RUN --mount=type=cache,target=/root/.cache/go-build \
    go run ./internal/release -version "$VERSION" -targets "linux/$TARGETARCH" -out /dist && \
    mkdir /release /state && \
    tar -xzf /dist/*.tar.gz -C /release --strip-components=1

# This base has CA certificates, time zones, /tmp and the user 65532, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /release/windrow /usr/local/bin/windrow
COPY --from=build /release/LICENSE /usr/share/doc/windrow/LICENSE
COPY --from=build /release/licenses /usr/share/doc/windrow/licenses
COPY --from=build --chown=65532:65532 /state /var/lib/windrow
# Kubernetes can check runAsNonRoot only against a number.
USER 65532:65532
WORKDIR /var/lib/windrow
ENTRYPOINT ["/usr/local/bin/windrow"]
CMD ["--help"]
