validation: 0.545
test: 0.449
