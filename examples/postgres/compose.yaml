services:
  gateway:
    build:
      context: ../..
      dockerfile: examples/postgres/Dockerfile
    deploy:
      replicas: 3
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      TELEGRAM_BOT_TOKEN: ${TELEGRAM_BOT_TOKEN:?get one from @BotFather}
      TELEGRAM_OWNER_ID: ${TELEGRAM_OWNER_ID:?your numeric Telegram id}
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hawser
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "hawser"]
      interval: 2s
      retries: 30

volumes:
  database:
