# Kustomize adds every-pod.yaml and every-worker.yaml. KEDA owns the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: insightnet-infer
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: insightnet
      app.kubernetes.io/component: infer
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: insightnet
          image: insightnet
          args: [worker, --role, infer]
          # The model takes a thread for each core of the limit.
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
      volumes:
        # Copies of rolled-out bundles.
        - name: data
          emptyDir:
            sizeLimit: 1Gi
---
apiVersion: v1
kind: Service
metadata:
  name: insightnet-infer
  labels:
    app.kubernetes.io/component: infer
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: insightnet
    app.kubernetes.io/component: infer
  ports:
    - {name: metrics, port: 9464, targetPort: http}
