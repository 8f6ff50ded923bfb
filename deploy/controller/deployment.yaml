apiVersion: apps/v1
kind: Deployment
metadata:
  name: parbake-controller
  namespace: parbake-system
  labels:
    app.kubernetes.io/name: parbake-controller
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: parbake-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: parbake-controller
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: parbake-controller
      terminationGracePeriodSeconds: 20
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: controller
        image: ghcr.io/OWNER/parbake:0.1.0
        command: [parbake, controller, run]
        args: [--leader-elect, "--listen=[$(POD_IP)]:8080", --log-format=json, --verbose]
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        ports:
        - name: metrics
          containerPort: 8080
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          # The controller, and four templates at their limit.
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
