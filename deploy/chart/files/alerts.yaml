groups:
  - name: davit
    rules:
      - alert: DavitDown
        expr: absent(davit_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No Davit replica is being scraped."
      - alert: DavitPluginNotRunning
        expr: max by (namespace, plugin) (davit_plugin_state{state=~"Running|Paused"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica runs {{ $labels.plugin }}. `davit status` says why."
      - alert: DavitUpdateRefused
        expr: max by (namespace, plugin) (davit_plugin_update_refused) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "An update of {{ $labels.plugin }} was refused, and its last good version runs on."
      - alert: DavitControllerParked
        expr: min by (namespace, plugin, controller) (davit_controller_running) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plugin }}'s controller {{ $labels.controller }} waits for a kind, or has failed to start."
      - alert: DavitReconcilesFailing
        expr: sum by (namespace, plugin, controller) (rate(controller_runtime_reconcile_errors_total{plugin!=""}[15m])) / sum by (namespace, plugin, controller) (rate(controller_runtime_reconcile_total{plugin!=""}[15m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the reconciles of {{ $labels.plugin }}'s {{ $labels.controller }} fail."
      - alert: DavitQueueBacklog
        expr: min_over_time(workqueue_depth{plugin!=""}[15m]) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plugin }}'s {{ $labels.controller }} is not working off its queue."
      - alert: DavitPluginTrapping
        expr: increase(davit_guest_traps_total[15m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plugin }} keeps panicking or breaking a limit."
      - alert: DavitPluginDenied
        expr: increase(davit_denials_total[15m]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.plugin }} keeps asking for what it was not granted."
      - alert: DavitPluginFighting
        expr: davit_plugin_fights > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Another writer keeps undoing {{ $labels.plugin }}'s changes. `davit status` names it."
      - alert: DavitWatchStale
        expr: davit_watch_staleness_seconds > 300 and davit_cache_objects > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The cache of {{ $labels.kind }} has not heard from the API server for 5 minutes."
