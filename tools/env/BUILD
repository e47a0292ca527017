exports_files([
    "ensure",
    "oracle.yml",
])
