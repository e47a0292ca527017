exports_files([
    "ensure",
    "lint.yml",
    "oracle.yml",
    "peers.yml",
])
