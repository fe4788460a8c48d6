# List every simpoll process: each counts only its own checks.
scrape_configs:
  - job_name: simpoll
    scrape_interval: 15s
    authorization:
      # simpoll token create prometheus --role viewer
      credentials_file: simpoll-token
    static_configs:
      - targets: ["127.0.0.1:8080"]

rule_files:
  - alerts.yml
