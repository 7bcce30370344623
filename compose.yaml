# The whole system on one machine, with ports on loopback alone. See docs/deployment.md.
name: insightnet

x-insightnet: &insightnet
  build:
    context: .
    target: cpu
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 40s
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVICES
      KAFKA_LISTENERS: SERVICES://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: SERVICES://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: SERVICES:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *insightnet
    command: [worker]
    environment:
      INSIGHTNET_BROKER: kafka:19092
    volumes: ["worker:/data"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import *; urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 10s
      start_period: 120s

  observer:
    <<: *insightnet
    command: [observer]
    environment:
      INSIGHTNET_BROKER: kafka:19092
      INSIGHTNET_HOST: 0.0.0.0
      INSIGHTNET_TOKEN: ${INSIGHTNET_TOKEN:?set the Observer's password in .env}
    ports: ["127.0.0.1:8750:8750"]
    volumes: ["observer:/data"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import *; urlopen('http://127.0.0.1:8750/readyz')"]
      interval: 10s
      start_period: 120s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ./docker/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./k8s/monitoring/rules.yaml:/etc/prometheus/rules.yaml:ro

  grafana:
    image: grafana/grafana:12.3.0
    restart: unless-stopped
    environment:
      # Anyone on this machine may look, and there is no account to log in to.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/insightnet.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./docker/grafana/datasources.yaml:/etc/grafana/provisioning/datasources/insightnet.yaml:ro
      - ./docker/grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/insightnet.yaml:ro
      - ./k8s/monitoring/dashboard.json:/etc/grafana/dashboards/insightnet.json:ro
    depends_on: [prometheus]

volumes:
  kafka:
  worker:
  observer:
  prometheus:
