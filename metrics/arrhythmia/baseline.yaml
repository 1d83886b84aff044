validation: 0.910
test: 0.827
