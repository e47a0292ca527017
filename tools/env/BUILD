exports_files([
    "cudnn_frontend.yml",
    "ensure",
    "lint.yml",
    "oracle.yml",
    "peers.yml",
])
