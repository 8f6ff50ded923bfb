apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: parbake
          image: ghcr.io/OWNER/parbake:0.1.0
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - {name: XDG_CACHE_HOME, value: /tmp/cache}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            # Argo CD's own Deployment has these two volumes.
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: parbake-plugin, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml}
            - {name: parbake-tmp, mountPath: /tmp}
      volumes:
        - name: parbake-plugin
          configMap: {name: parbake-plugin}
        - name: parbake-tmp
          emptyDir: {}
