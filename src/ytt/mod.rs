//! Templates, overlays and data values in the ytt language. Knows nothing of Kubernetes.
