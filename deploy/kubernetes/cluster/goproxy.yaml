apiVersion: apps/v1
kind: Deployment
metadata:
  name: goproxy
spec:
  replicas: 3
  minReadySeconds: 15
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: goproxy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: goproxy}
    spec:
      # Running jobs get up to 28 seconds to end.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: goproxy}
      containers:
        - name: goproxy
          image: goproxy
          args: [run, --log-format, json]
          envFrom:
            - configMapRef: {name: goproxy-api}
            - configMapRef: {name: goproxy-cluster}
          # No CPU limit: a throttled instance could miss renewing its lease.
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 512Mi}
          ports:
            - {name: https, containerPort: 8443}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/goproxy}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: goproxy, defaultMode: 0440}
        - name: state
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: goproxy
spec:
  selector: {app.kubernetes.io/name: goproxy}
  ports:
    - {name: https, port: 8443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: goproxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: goproxy}
