# switchdesk credentials                 # once: writes the secrets to .env
# docker compose up --scale orders=3
#
# docs/going-live.md has the rest.
name: switchdesk

x-health: &health
  interval: 5s
  timeout: 3s
  retries: 3
  start_period: 60s

x-service: &service
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 40s # longer than a turn's deadline, so that SIGTERM drains
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging {driver: local} # it rotates, and the default driver does not

# Those with no value are passed on from .env or the shell, when they are set there.
x-worker-environment: &worker-environment
  SWITCHDESK_HEALTH_FILE: /tmp/health
  SWITCHDESK_READ_ONLY:
  SWITCHDESK_READONLY: # a common slip, which stops writes too
  OPENAI_API_KEY:
  OPENAI_BASE_URL:
  SWITCHDESK_MODEL:
  SWITCHDESK_MODEL_SMALL:
  SWITCHDESK_MODEL_MEDIUM:
  SWITCHDESK_MODEL_MAIN:
  SWITCHDESK_MODEL_EMBEDDING:

x-worker-health: &worker-health
  <<: *health
  test: [CMD-SHELL, "find /tmp/health -newermt '10 seconds ago' | xargs grep -qx connected"]

x-servers: &servers
  SWITCHDESK_NATS_URL: nats://desk:${NATS_PASSWORD_DESK:?run switchdesk credentials}@nats:4222
  SWITCHDESK_REDIS_URL: redis://:${REDIS_PASSWORD:?run switchdesk credentials}@redis:6379/0

x-specialist: &specialist
  <<: *service
  networks: [bus, backends]
  healthcheck: *worker-health
  depends_on:
    nats: {condition: service_healthy}
    shop: {condition: service_healthy}

x-shop-client: &shop-client
  SHOP_URL: http://shop:8100
  SHOP_TOKEN: ${SHOP_TOKEN:?run switchdesk credentials}

services:
  nats:
    image: nats:2.14.6-alpine
    command: nats-server --config /etc/nats/accounts.conf --jetstream --store_dir /data --addr 0.0.0.0 --port 4222 --http_port 8222
    environment:
      NATS_PASSWORD_DESK: ${NATS_PASSWORD_DESK:?run switchdesk credentials}
      NATS_PASSWORD_ORDERS: ${NATS_PASSWORD_ORDERS:?run switchdesk credentials}
      NATS_PASSWORD_AFTER_SALES: ${NATS_PASSWORD_AFTER_SALES:?run switchdesk credentials}
      NATS_PASSWORD_INVOICES: ${NATS_PASSWORD_INVOICES:?run switchdesk credentials}
      NATS_PASSWORD_PRODUCTS: ${NATS_PASSWORD_PRODUCTS:?run switchdesk credentials}
    volumes:
      - ./deploy/nats-accounts.conf:/etc/nats/accounts.conf:ro
      - nats:/data
    networks: [bus]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]

  redis:
    image: redis:7-alpine
    command: >-
      redis-server --bind 0.0.0.0 --port 6379 --requirepass "${REDIS_PASSWORD:?run switchdesk credentials}"
      --dir /data --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run switchdesk credentials}
    volumes: ["redis:/data"]
    networks: [store]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -qx PONG"]

  shop:
    <<: *service
    command: switchdesk serve shop --host 0.0.0.0 --port 8100
    environment:
      <<: *shop-client
      SHOP_DATA_DIR: /data
      SHOP_PUBLIC_URL: ${SHOP_PUBLIC_URL:-http://127.0.0.1:8100}
      SHOP_SMTP_URL:
      SHOP_RETURN_DAYS:
      SHOP_RETURN_REASON:
      SHOP_RETURN_INSTRUCTIONS:
      SHOP_RETURN_INSTRUCTIONS_ZH:
    ports: ["${SHOP_LISTEN:-127.0.0.1:8100}:8100"] # for the links to invoices
    volumes: ["shop:/data"]
    networks: [backends]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8100/healthz')"]

  gateway:
    <<: *service
    command: switchdesk serve gateway --host 0.0.0.0 --port 8000
    environment:
      <<: [*servers, *shop-client] # the shop is asked about a guest's order
      SWITCHDESK_GUESTS__ENABLED:
      SWITCHDESK_SMTP_URL:
      SWITCHDESK_MAIL__LINK:
      SWITCHDESK_MAIL__GRACE_SECONDS:
      SWITCHDESK_MAIL__PER_ADDRESS_PER_DAY:
      SWITCHDESK_JWT_SECRET: ${JWT_SECRET:?run switchdesk credentials}
      SWITCHDESK_READ_ONLY:
      SWITCHDESK_READONLY:
      SWITCHDESK_JWKS_URL:
      SWITCHDESK_JWT_ISSUER:
      SWITCHDESK_JWT_AUDIENCE:
      SWITCHDESK_JWT_AUDIENCE_CLAIM:
      SWITCHDESK_JWT_CUSTOMER_CLAIM:
      SWITCHDESK_JWT_ROLES_CLAIM:
      SWITCHDESK_JWT_EMAIL_CLAIM:
      SWITCHDESK_DATA_DIR: /data
      SWITCHDESK_WEBHOOK__URL:
      SWITCHDESK_WEBHOOK__SECRET:
    ports: ["${GATEWAY_LISTEN:-127.0.0.1:8000}:8000"]
    volumes: ["gateway:/data"]
    networks: [bus, store, backends]
    depends_on: &after-servers
      nats: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz?backends=false')"]

  coordinator:
    <<: *service
    command: switchdesk serve coordinator
    environment:
      <<: [*servers, *worker-environment]
      SWITCHDESK_WEBHOOK__URL:
      SWITCHDESK_WEBHOOK__SECRET:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
      OTEL_SERVICE_NAME:
      OTEL_RESOURCE_ATTRIBUTES:
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT:
    networks: [bus, store]
    depends_on: *after-servers
    healthcheck: *worker-health

  orders:
    <<: *specialist
    command: switchdesk serve orders
    environment:
      <<: [*worker-environment, *shop-client]
      SWITCHDESK_NATS_URL: nats://orders:${NATS_PASSWORD_ORDERS:?run switchdesk credentials}@nats:4222

  after_sales:
    <<: *specialist
    command: switchdesk serve after_sales
    environment:
      <<: [*worker-environment, *shop-client]
      SWITCHDESK_NATS_URL: nats://after_sales:${NATS_PASSWORD_AFTER_SALES:?run switchdesk credentials}@nats:4222

  invoices:
    <<: *specialist
    command: switchdesk serve invoices
    environment:
      <<: [*worker-environment, *shop-client]
      SWITCHDESK_NATS_URL: nats://invoices:${NATS_PASSWORD_INVOICES:?run switchdesk credentials}@nats:4222

  products:
    <<: *specialist
    command: switchdesk serve products
    environment:
      <<: [*worker-environment, *shop-client]
      SWITCHDESK_NATS_URL: nats://products:${NATS_PASSWORD_PRODUCTS:?run switchdesk credentials}@nats:4222

networks:
  bus:
  backends:
  store: {internal: true}

volumes:
  nats:
  redis:
  shop:
  gateway:
