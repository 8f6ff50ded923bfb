apiVersion: v1
kind: ConfigMap
metadata:
  name: catalog-ca
  namespace: storefront
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBUTCCAQOgAwIBAgIUGWjm4dj7SSvI4el3YtBbJLdjVwcwBQYDK2VwMB4xHDAa
    BgNVBAMME2NhdGFsb2cgQ0EgZXUtbm9ydGgwHhcNMjYxMjI1MDU0ODI1WhcNMzYx
    MjIyMDU0ODI1WjAeMRwwGgYDVQQDDBNjYXRhbG9nIENBIGV1LW5vcnRoMCowBQYD
    K2VwAyEAnwaMSZXOi066bqpIz0AM1SdDYCFaVO5wJDBXd4SlBl+jUzBRMB0GA1Ud
    DgQWBBTusOe/oLBSoZM3W6kEjglwp/SepTAfBgNVHSMEGDAWgBTusOe/oLBSoZM3
    W6kEjglwp/SepTAPBgNVHRMBAf8EBTADAQH/MAUGAytlcANBAFm6MxSDgFdFFZL7
    FesQn40/3RzsnQeMsn6oTRg/639Ypz8ThmHUB3iw3XtjOs3hl0s1ksgC7X6E4psV
    ERhuGgQ=
    -----END CERTIFICATE-----
