# A Prometheus rule file. With the Prometheus Operator, it is the `spec` of a PrometheusRule.
groups:
- name: parbake
  rules:
  - alert: ParbakeBusyTooLong
    expr: max by (kind, object_namespace, name) (parbake_busy_seconds) > 300
    labels:
      severity: warning
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} has been Busy for over five minutes"
      description: Something that it selects is not appearing. Its Ready condition says what.
  - alert: ParbakeUnhealthy
    expr: max by (kind) (parbake_objects{status="Unhealthy"}) > 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: "{{ $value }} objects of the kind {{ $labels.kind }} are Unhealthy"
      description: "`kubectl get parbake --all-namespaces` shows their messages."
  - alert: ParbakeNoLeader
    expr: absent(parbake_leader == 1)
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: No parbake controller is at work
      description: Targets stay as they are, but changes to their sources do not reach them.
