# Build from the repository's root: docker build -f examples/postgres/Dockerfile .
FROM node:22-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm pack --ignore-scripts --pack-destination /tmp

FROM node:22-slim
WORKDIR /app
COPY --from=build /tmp/hawser-*.tgz /tmp/
RUN npm install --omit=dev /tmp/hawser-*.tgz pg@8 grammy@1 && npm cache clean --force
COPY examples/postgres/hawser.json5 ./
USER node
ENV HAWSER_CONFIG=/app/hawser.json5 PATH=/app/node_modules/.bin:$PATH
CMD ["hawser", "start"]
