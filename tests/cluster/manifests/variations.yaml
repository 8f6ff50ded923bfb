apiVersion: apps/v1
kind: Deployment
metadata: {name: kiosk}
spec:
  minReadySeconds: 5
  progressDeadlineSeconds: 90
  revisionHistoryLimit: 2
  strategy: {type: Recreate}
  selector: {matchExpressions: [{key: app, operator: In, values: [kiosk]}]}
  template:
    metadata: {labels: {app: kiosk}}
    spec:
      serviceAccountName: kiosk
      priorityClassName: urgent
      runtimeClassName: sandbox
      hostname: kiosk
      subdomain: shop
      hostNetwork: true
      shareProcessNamespace: true
      os: {name: linux}
      readinessGates: [{conditionType: shop.example/open}]
      dnsPolicy: None
      dnsConfig: {nameservers: [192.0.2.53], searches: [shop.example], options: [{name: ndots, value: "2"}]}
      tolerations: [{key: floor, value: ground, effect: NoSchedule}, {operator: Exists}]
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, namespaces: [shop], matchLabelKeys: [release], labelSelector: {matchLabels: {app: till}}}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchFields: [{key: metadata.name, operator: In, values: [front]}]
              - matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]
      topologySpreadConstraints:
        - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2}
      securityContext: {runAsUser: 1000, supplementalGroups: [5], appArmorProfile: {type: Localhost, localhostProfile: kiosk}}
      initContainers:
        - {name: prepare, image: "prepare:latest", envFrom: [{prefix: DB_, secretRef: {name: keys}}]}
        - {name: proxy, image: proxy, restartPolicy: Always, startupProbe: {exec: {command: [ready]}, successThreshold: 1}}
      containers:
        - name: kiosk
          image: registry.example:5000/kiosk
          ports: [{name: web, containerPort: 80, hostPort: 80}, {name: dns, containerPort: 53, protocol: UDP}]
          env: [{name: APP, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['app']"}}}]
          resources:
            requests: {cpu: 500m, shop.example/printer: 1}
            limits: {cpu: 1000m, shop.example/printer: 1, hugepages-2Mi: 4Mi}
          readinessProbe: {exec: {command: [ready]}, successThreshold: 3, timeoutSeconds: 2}
          livenessProbe: {tcpSocket: {port: web}, terminationGracePeriodSeconds: 9}
          lifecycle: {postStart: {exec: {command: [greet]}}, preStop: {httpGet: {port: 80}}}
          securityContext: {privileged: true, seccompProfile: {type: Localhost, localhostProfile: kiosk.json}}
          volumeDevices: [{name: disk, devicePath: /dev/till}]
          volumeMounts:
            - {name: keys, mountPath: /keys, subPath: till, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: plain, mountPath: /host, subPathExpr: $(APP), mountPropagation: Bidirectional}
        - {name: screen, image: "screen:2", restartPolicy: Never, securityContext: {allowPrivilegeEscalation: false, runAsGroup: 3}}
      volumes:
        - {name: plain}
        - {name: keys, secret: {secretName: keys, items: [{key: a, path: a, mode: 256}]}}
        - name: disk
          ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}}}
        - {name: facts, downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: kiosk, resource: limits.cpu, divisor: 1m}}]}}
        - name: both
          projected:
            sources:
              - configMap: {name: settings, items: [{key: a, path: a}]}
              - secret: {name: keys, items: [{key: b, path: b}]}
              - serviceAccountToken: {path: token, expirationSeconds: 600}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: archive}
spec:
  ordinals: {start: 1}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  selector: {matchLabels: {app: archive}}
  template:
    metadata: {labels: {app: archive}}
    spec:
      containers: [{name: archive, image: "archive:1", volumeMounts: [{name: data, mountPath: /data}]}]
      volumes: [{name: spare, emptyDir: {}}]
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: probe}
spec:
  updateStrategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec: {hostPID: true, containers: [{name: probe, image: "probe:1"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 60
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: shard, operator: NotIn, values: [1, 3]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    metadata: {labels: {app: shards}}
    spec: {restartPolicy: Never, activeDeadlineSeconds: 60, containers: [{name: shard, image: "shard:1"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual}
spec:
  manualSelector: true
  backoffLimit: 1
  selector: {matchLabels: {app: manual}}
  template:
    metadata: {labels: {app: manual}}
    spec: {restartPolicy: Never, containers: [{name: manual, image: "manual:1"}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "*/15 1-5,22 ? JAN-jun mon"
  timeZone: Europe/Oslo
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: run, image: "run:1"}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: sized}
spec: {containers: [{name: sized, image: sized, resources: {limits: {cpu: 2, memory: 1.5Gi}, requests: {cpu: 1}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: peers}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: archive}}
---
apiVersion: v1
kind: Service
metadata: {name: bank}
spec: {type: ExternalName, externalName: bank.example.}
---
apiVersion: v1
kind: Service
metadata: {name: names}
spec:
  type: ClusterIP
  externalIPs: [192.0.2.7]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  internalTrafficPolicy: Local
  ports: [{name: udp, port: 53, protocol: UDP, targetPort: 5353}, {name: tcp, port: 53, appProtocol: dns}]
---
apiVersion: v1
kind: Service
metadata: {name: edge}
spec:
  type: LoadBalancer
  loadBalancerClass: shop.example/edge
  loadBalancerSourceRanges: [192.0.2.0/24]
  allocateLoadBalancerNodePorts: false
  externalTrafficPolicy: Local
  ports: [{port: 443, nodePort: 30443}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: all, annotations: {kubernetes.io/ingress.class: edge}}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: files.example, kind: Bucket, name: pages}}
  rules:
    - host: "*.shop.example"
      http: {paths: [{path: /a//b, pathType: ImplementationSpecific, backend: {service: {name: till, port: {name: http}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: outward}
spec:
  podSelector: {matchExpressions: [{key: app, operator: Exists}]}
  egress:
    - to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}, {namespaceSelector: {}, podSelector: {matchLabels: {app: till}}}]
      ports: [{port: 8000, endPort: 8100}, {port: dns, protocol: UDP}]
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: YQ==}, stringData: {tls.key: b}}
---
{apiVersion: v1, kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, type: kubernetes.io/basic-auth, stringData: {username: till}}
---
{apiVersion: v1, kind: Secret, metadata: {name: ssh}, type: kubernetes.io/ssh-auth, data: {ssh-privatekey: YQ==}}
---
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: till}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: copy}
spec:
  accessModes: [ReadOnlyMany, ReadWriteOnce]
  storageClassName: fast
  selector: {matchLabels: {disk: ssd}}
  dataSourceRef: {kind: PersistentVolumeClaim, name: orders}
  resources: {requests: {storage: 1024Mi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: near}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [front]}]}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: editor}
rules: [{apiGroups: [apps], resources: [deployments], resourceNames: [till], verbs: [patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: watcher}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {watch: "true"}}]}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: watchers}
roleRef: {kind: ClusterRole, name: watcher}
subjects:
  - {kind: Group, name: "shop:staff", apiGroup: rbac.authorization.k8s.io}
  - {kind: User, name: auditor}
  - {kind: ServiceAccount, name: till, namespace: default}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: kiosk}
spec:
  minReplicas: 2
  maxReplicas: 4
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: kiosk}
  behavior: {scaleUp: {stabilizationWindowSeconds: 30, selectPolicy: Min}}
  metrics:
    - {type: ContainerResource, containerResource: {name: memory, container: kiosk, target: {type: AverageValue, averageValue: 1Gi}}}
    - {type: External, external: {metric: {name: orders}, target: {type: Value, value: 10}}}
    - {type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: till}, metric: {name: hits}, target: {type: Value, value: 1k}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: kiosk}, spec: {maxUnavailable: 1}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: steps}
spec: {limits: [{type: Container, min: {cpu: 100m}, defaultRequest: {cpu: 200m}, default: {cpu: 1}, max: {cpu: 2}}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: rules}
spec:
  policyName: rules
  validationActions: [Warn, Audit]
  paramRef: {name: limits, parameterNotFoundAction: Allow}
  matchResources: {namespaceSelector: {matchLabels: {tier: live}}}
