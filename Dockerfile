# `make image` and `make image-python` build the same images without Docker, and a test in tools/pack keeps them in agreement.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN make image-root ARCH=$TARGETARCH VERSION=$VERSION && chown 65532:65532 bin/root/var/lib/goproxy

FROM --platform=$BUILDPLATFORM debian:12 AS debian
COPY tools/unpack-debs.sh tools/unpack-python.sh tools/
ARG TARGETARCH
RUN tools/unpack-python.sh $TARGETARCH /python

FROM scratch AS static
ARG VERSION=devel
LABEL org.opencontainers.image.title=goproxy
LABEL org.opencontainers.image.version=$VERSION
COPY --from=build /src/bin/root/etc /etc
COPY --from=build /src/bin/root/goproxy /goproxy
COPY --from=build /src/bin/root/var /var
ENV PATH=/
ENV TMPDIR=/var/lib/goproxy
ENV GOPROXY_CONFIG_DIR=/etc/goproxy
ENV GOPROXY_OPT_STATE_DIR=/var/lib/goproxy/state
ENV GOPROXY_OPT_LOCK_DIR=/var/lib/goproxy/locks
USER 65532:65532
VOLUME /var/lib/goproxy
HEALTHCHECK --interval=30s --timeout=5s --start-period=1m0s CMD ["/goproxy","health"]
ENTRYPOINT ["/goproxy"]
CMD ["run"]

# docker build --target python
FROM static AS python
COPY --from=debian /python /
ENV PATH=/:/usr/local/bin:/usr/bin
ENV GOPROXY_OPT_PYTHON=/usr/bin/python3

# The last stage is the default.
FROM static
