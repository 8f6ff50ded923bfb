apiVersion: v1
kind: ConfigMap
metadata:
  name: catalog-ca
  namespace: storefront
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBTzCCAQGgAwIBAgIUOgzBQelsGOQp27PeCEQ8SJ6pxD8wBQYDK2VwMB0xGzAZ
    BgNVBAMMEmNhdGFsb2cgQ0EgdXMtZWFzdDAeFw0yNjEyMjUwNTQ4MjVaFw0zNjEy
    MjIwNTQ4MjVaMB0xGzAZBgNVBAMMEmNhdGFsb2cgQ0EgdXMtZWFzdDAqMAUGAytl
    cAMhAA7fZvoNu5wjCounBLFbHKkX9fMo5QRMcAx1bea7m+JGo1MwUTAdBgNVHQ4E
    FgQUZolqVHUkj5RYv0GHyQBBfs77CYowHwYDVR0jBBgwFoAUZolqVHUkj5RYv0GH
    yQBBfs77CYowDwYDVR0TAQH/BAUwAwEB/zAFBgMrZXADQQArYbpOwKfh9vEbqrh2
    a2jNkqJEEzPHeN7sTR6ycHKt45CSQB7sWLrFUwC51PUVPsuqLHT3Eudaxr3gY38D
    LS8J
    -----END CERTIFICATE-----
