# Scrape the hub alone: it reports every node. Paths are relative to this file.
rule_files:
  - benchd.rules.yml

scrape_configs:
  - job_name: benchd
    scrape_interval: 1m
    scrape_timeout: 30s
    scheme: https
    authorization:
      # What `benchctl token create prometheus --role read` printed.
      credentials_file: benchd.token
    tls_config:
      # certificate.pem from the hub's state directory, or your site's authority.
      ca_file: benchd.pem
      # The daemon's own certificate is for this name. Leave it out with a site's certificate.
      server_name: localhost
    static_configs:
      - targets: [hub.example.org:8080]
