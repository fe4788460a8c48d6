# Every process reports the installation's gauges, so the rules take their maximum or minimum.
groups:
  - name: simpoll
    rules:
      - alert: SimpollProcessDown
        expr: up{job="simpoll"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: SimpollNoWorkers
        expr: max by (job) (simpoll_workers) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so no card is checked, stopped or resumed.

      - alert: SimpollDatabaseDown
        expr: simpoll_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot write to its database and has stopped polling."

      - alert: SimpollRedisDown
        expr: simpoll_coordinator_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis and has stopped polling."

      - alert: SimpollAccountDown
        expr: max by (job, account) (simpoll_account_down) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Account {{ $labels.account }} is down. Run simpoll doctor."

      - alert: SimpollCommandsWaiting
        expr: max by (job, account) (simpoll_lag_seconds{queue="stoprestart"}) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "A stop or resume on {{ $labels.account }} has waited {{ $value | humanizeDuration }}."

      - alert: SimpollChecksFailing
        expr: >-
          sum by (job, account, task_type) (rate(simpoll_checks_total{outcome="failure"}[5m]))
          / sum by (job, account, task_type) (rate(simpoll_checks_total[5m])) > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.task_type }} checks on {{ $labels.account }} fail."

      - alert: SimpollCardsStale
        expr: min by (job, account, queue) (simpoll_freshness_ratio) < 0.9
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of {{ $labels.account }}'s cards have a fresh {{ $labels.queue }} check."

      - alert: SimpollCarrierSlow
        expr: >-
          histogram_quantile(0.95,
            sum by (job, account, le) (rate(simpoll_check_duration_seconds_bucket[5m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One call in twenty on {{ $labels.account }} takes over {{ $value | humanizeDuration }}."

      - alert: SimpollSlotsSaturated
        expr: >-
          max by (job, task_type) (avg_over_time(simpoll_slots_in_use[5m]) / simpoll_slots_limit) > 0.95
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "All {{ $labels.task_type }} slots are busy. Raise the limit or lengthen the intervals."
