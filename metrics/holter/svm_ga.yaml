validation: 0.419
test: 0.509
