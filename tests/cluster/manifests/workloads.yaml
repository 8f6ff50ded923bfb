apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
  namespace: default
  labels: {app.kubernetes.io/name: till, empty: ""}
  annotations: {Shop.Example/Note: any text at all}
  finalizers: [shop.example/drain]
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: 1f0e, controller: true}]
spec:
  replicas: 2
  paused: false
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  selector:
    matchLabels: {app: till}
    matchExpressions: [{key: tier, operator: NotIn, values: [test]}]
  template:
    metadata: {labels: {app: till, tier: front}, annotations: {note: text}, creationTimestamp: "2030-01-31T12:00:00Z"}
    spec:
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      nodeSelector: {disk: ssd}
      hostAliases: [{ip: 192.0.2.1, hostnames: [printer]}]
      imagePullSecrets: [{name: registry}]
      tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]
      securityContext:
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroupsPolicy: Merge
        seccompProfile: {type: RuntimeDefault}
        sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: arch, operator: In, values: [arm64]}]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 5, podAffinityTerm: {topologyKey: host, labelSelector: {matchLabels: {app: till}}}}
      containers:
        - name: till
          image: till:1
          imagePullPolicy: Always
          terminationMessagePolicy: File
          args: [--verbose]
          ports: [{name: http, containerPort: 8080, protocol: TCP}]
          envFrom: [{configMapRef: {name: settings, optional: true}}]
          env:
            - {name: MODE, value: live}
            - {name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}
            - {name: B, valueFrom: {configMapKeyRef: {name: settings, key: b}}}
            - {name: C, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: D, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
          resources: {requests: {cpu: 0.25, memory: 64Mi}, limits: {cpu: 1, memory: "1e9"}}
          livenessProbe: {httpGet: {path: /, port: http, scheme: HTTP, httpHeaders: [{name: Probe, value: live}]}}
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
          startupProbe: {grpc: {port: 9000}}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          securityContext: {runAsNonRoot: true, procMount: Default, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: scratch, mountPath: /tmp, mountPropagation: None}]
      volumes:
        - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
        - {name: settings, configMap: {name: settings, defaultMode: 420, items: [{key: a, path: a.txt}]}}
        - {name: orders, persistentVolumeClaim: {claimName: orders}}
        - {name: logs, hostPath: {path: /var/log, type: Directory}}
        - {name: share, nfs: {server: files, path: /share}}
        - {name: keys, csi: {driver: keys.shop.example}}
        - name: identity
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  serviceName: ledger
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec: {containers: [{name: ledger, image: ledger:1}]}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: agent:1}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: spare}
spec:
  selector: {matchLabels: {app: spare}}
  template:
    metadata: {labels: {app: spare}}
    spec: {containers: [{name: spare, image: spare:1}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: stocktake}
spec:
  schedule: 0 3 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata: {labels: {app: stocktake}}
    spec:
      podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [2]}}]}
      template:
        spec: {restartPolicy: Never, containers: [{name: count, image: count:1}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  completionMode: NonIndexed
  template:
    spec: {restartPolicy: OnFailure, containers: [{name: migrate, image: migrate:1}]}
---
apiVersion: v1
kind: Pod
metadata: {name: shell}
spec:
  initContainers: [{name: sidecar, image: sidecar:1, restartPolicy: Always}]
  containers: [{name: shell, image: shell:1, stdin: true}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: ledger}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: ledger}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: till}
spec:
  maxReplicas: 9
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: till}
  behavior: {scaleDown: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: Pods, pods: {metric: {name: queue}, target: {type: AverageValue, averageValue: 500m}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: till}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: till}}}
