# Alert rules for the dashboard's /metrics. Scrape it as the job "fairway".
groups:
  - name: fairway
    rules:
      - alert: FairwayWatcherNotSending
        expr: fairway_watcher_sending == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "Nobody is being woken. Run `fairway watch --send`." }
      - alert: FairwayNeedsAPerson
        expr: fairway_plan_actions{class="needs_person"} > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $value }} things cannot move without a person. See `fairway coordinator plan`." }
      - alert: FairwayWaitsStuck
        expr: sum without (state) (fairway_waits{state=~"stale|notification_failed"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "{{ $value }} waits are stale or failed. See `fairway wait list --stale`." }
      - alert: FairwayOldWait
        expr: fairway_oldest_wait_seconds > 3 * 86400
        labels: { severity: info }
        annotations: { summary: "A wait has been open for {{ $value | humanizeDuration }}." }
      - alert: FairwayWakesFailing
        expr: increase(fairway_wakes_total{outcome="notification_failed"}[15m]) > 2
        labels: { severity: warning }
        annotations: { summary: "Wakes are failing. The dashboard's /diagnostics has the causes." }
      - alert: FairwayConfigBroken
        expr: fairway_config_ok == 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "The config on disk is not in use. Run `fairway config validate`." }
      # In shared mode no link is honoured while the database is away, so the scrape itself fails.
      - alert: FairwayBlind
        expr: fairway_database_up == 0 or up{job="fairway"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "The dashboard is down, or cannot read the database." }
