validation: 0.509
test: 0.484
