validation: 0.948
test: 0.920
