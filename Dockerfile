FROM golang:1.26 AS build
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make static && install -d -m 700 /image/lurker

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/static/lurker /lurker
COPY --from=build --chown=65532:65532 /image/ /var/lib/
USER 65532:65532
ENV LURKER_DATA_DIR=/var/lib/lurker LURKER_LISTEN=:8015
VOLUME /var/lib/lurker
EXPOSE 8015
ENTRYPOINT ["/lurker"]
CMD ["serve"]
