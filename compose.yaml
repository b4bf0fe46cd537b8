# PulmoScan on this computer alone, at http://localhost:8000. `docker compose logs` has the set-up link.
# Under a public name: PULMOSCAN_URL=https://xray.example.org docker compose --profile https up -d
services:
  pulmoscan:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:8000:8000"]
    environment:
      PULMOSCAN_URL: ${PULMOSCAN_URL:-http://localhost:8000}
      PULMOSCAN_PROXY: "*" # Only Caddy and this computer can reach the port.
    volumes: ["data:/data"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://localhost:8000/healthz')"]
      start_period: 60s

  caddy:
    profiles: [https]
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    command: [caddy, reverse-proxy, --from, "${PULMOSCAN_URL:-localhost}", --to, "pulmoscan:8000"]
    volumes: ["caddy:/data"]

volumes:
  data:
  caddy:
