validation: 0.937
test: 0.920
