name: flaplab

x-flaplab: &flaplab
  build: .
  restart: unless-stopped
  init: true
  shm_size: 2gb # training passes its batches through shared memory, and the default is 64 MB
  environment: &environment
    FLAPLAB_DATABASE_URL: postgresql://flaplab@database/flaplab
    # The proxy arrives from Docker's gateway, not from loopback. Only this machine reaches the port.
    FORWARDED_ALLOW_IPS: "*"
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in a file named .env}
  env_file:
    - path: .env
      required: false
  volumes:
    - home:/data
  depends_on:
    database:
      condition: service_healthy

x-worker: &worker
  <<: *flaplab
  command: [worker]
  healthcheck:
    test: [CMD, flaplab, worker, --check]
    interval: 30s
    start_period: 30s

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: flaplab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in a file named .env}
    volumes:
      - database:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:15432:5432 # for a remote worker's tunnel
    healthcheck:
      # Over TCP: the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=flaplab]
      interval: 5s
      retries: 20

  web:
    <<: *flaplab
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    environment:
      <<: *environment
      FLAPLAB_DEVICE: cuda # so that it never falls back to the CPU
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

volumes:
  database:
  home:
