# From the repository's root: docker build --file deploy/Dockerfile --tag purser .
FROM node:24-trixie-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack && npm install --global --prefix /package ./purser-*.tgz

FROM node:24-trixie-slim
# Sessions can run what is on this image's PATH. Build on it to add agents and your projects' toolchains.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bsdutils bubblewrap ca-certificates curl gh git git-lfs iproute2 tini util-linux \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 7420 --user-group --create-home --home-dir /var/lib/purser purser
COPY --from=build /package /usr/local

USER 7420:7420
# The settings are then /etc/purser/config.toml, apart from the volume.
ENV HOME=/var/lib/purser XDG_CONFIG_HOME=/etc PURSER_LISTEN=0.0.0.0:7420
WORKDIR /var/lib/purser
VOLUME /var/lib/purser
EXPOSE 7420
ENTRYPOINT ["tini", "--", "purser"]
CMD ["serve"]
